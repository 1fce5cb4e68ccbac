// The rows and fields of sacctmgr's lists.
#pragma once

#include <string>
#include <vector>

#include "compat/accounting/associations.h"
#include "compat/accounting/report.h"

namespace rota::compat::accounting {

enum class Entity : std::uint8_t { Accounts, Associations, Clusters, Qualities, Users };

struct ManagerRow {
  Entity entity{};
  std::string cluster;
  Association association;
  const RightsView* rights = nullptr;  // The user's, if they are known.
  bool associated = false;             // It shows an association, and so its limits.
};

std::vector<Field<ManagerRow>> manager_fields();
std::vector<std::string> default_fields(Entity entity, bool with_associations);
// Empty if it is not known.
std::string default_account(const ManagerRow& row);

}  // namespace rota::compat::accounting
