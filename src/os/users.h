// The user database, and taking on a user's identity.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/job.h"

namespace rota::os {

struct Account {
  std::string name;
  std::string home;
  std::string shell;
  gid_t group = 0;
};

// May wait for a directory server.
std::optional<Account> find_account(UserId uid);

// For good, with the user's groups. Does nothing if this process is that user already; otherwise
// only root can.
Result<void> become(const User& user);

// While one lives, files are opened as the user, who still cannot trace the process.
class ActingAs {
 public:
  enum class Ids : std::uint8_t {
    Effective,
    All,  // FUSE admits nothing less, but the user can then signal the process.
  };

  static Result<ActingAs> begin(const User& user, Ids ids);
  ActingAs(ActingAs&& other) noexcept : own_(std::exchange(other.own_, std::nullopt)) {}
  ActingAs& operator=(ActingAs&& other) = delete;
  ~ActingAs();

 private:
  struct Groups {
    gid_t main = 0;
    std::vector<gid_t> others;
  };

  ActingAs() = default;
  std::optional<Groups> own_;  // Empty if nothing was changed.
};

}  // namespace rota::os
