// What sacctmgr's words ask for: `show user ann withassoc format=account`.
#pragma once

#include <string>
#include <vector>

#include "compat/accounting/manager_rows.h"

namespace rota::compat::accounting {

// An empty list selects all.
struct ManagerRequest {
  Entity entity{};
  bool with_associations = false;
  bool only_defaults = false;
  std::vector<std::string> fields;
  std::vector<std::string> accounts;
  std::vector<std::string> clusters;
  std::vector<std::string> default_accounts;
  std::vector<std::string> qualities;
  std::vector<std::string> users;
};

// Refuses every change, with the way to make it in Rota.
Result<ManagerRequest> parse_manager_request(const std::vector<std::string>& words);

}  // namespace rota::compat::accounting
