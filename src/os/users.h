// The user database, and taking on a user's identity.
#pragma once

#include <optional>
#include <string>

#include "model/job.h"

namespace rota::os {

struct Account {
  std::string name;
  std::string home;
  std::string shell;
};

// May wait for a directory server.
std::optional<Account> find_account(UserId uid);

// For good, with the user's groups. Does nothing if this process is that user already; otherwise
// only root can.
Result<void> become(const User& user);

}  // namespace rota::os
