#include "os/users.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <vector>

namespace rota::os {

std::optional<Account> find_account(UserId uid) {
  std::vector<char> storage(16384);
  passwd entry{};
  passwd* found = nullptr;
  ::getpwuid_r(number(uid), &entry, storage.data(), storage.size(), &found);
  if (found == nullptr) return std::nullopt;
  return Account{entry.pw_name, entry.pw_dir, entry.pw_shell};
}

Result<void> become(const User& user) {
  const uid_t uid = number(user.uid);
  if (::geteuid() == uid) return {};
  if (::geteuid() != 0) {
    return fail(ErrorKind::Denied,
                "cannot run as {}: this node's agent runs as uid {}; start it as root", user.name,
                ::geteuid());
  }
  // Groups go by this host's name for the uid, not by what another host called it.
  const std::optional<Account> account = find_account(user.uid);
  const int grouped =
      account ? ::initgroups(account->name.c_str(), user.gid) : ::setgroups(0, nullptr);
  if (grouped != 0 || ::setgid(user.gid) != 0 || ::setuid(uid) != 0) {
    return fail_errno("cannot become the user " + user.name);
  }
  return {};
}

}  // namespace rota::os
