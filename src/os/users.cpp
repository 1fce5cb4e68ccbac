#include "os/users.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <vector>

namespace rota::os {
namespace {

Result<void> take_groups(const User& user) {
  if (::geteuid() != 0) {
    return fail(ErrorKind::Denied,
                "cannot run as {}: this node's agent runs as uid {}; start it as root", user.name,
                ::geteuid());
  }
  // Groups go by this host's name for the uid, not by what another host called it.
  const std::optional<Account> account = find_account(user.uid);
  if ((account ? ::initgroups(account->name.c_str(), user.gid) : ::setgroups(0, nullptr)) != 0) {
    return fail_errno("cannot become the user " + user.name);
  }
  return {};
}

}  // namespace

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
  if (Result<void> grouped = take_groups(user); !grouped) return grouped;
  if (::setgid(user.gid) == 0 && ::setuid(uid) == 0) return {};
  return fail_errno("cannot become the user " + user.name);
}

Result<ActingAs> ActingAs::begin(const User& user) {
  ActingAs acting;
  if (::geteuid() == number(user.uid)) return acting;
  Groups own{::getegid(), std::vector<gid_t>(std::max(::getgroups(0, nullptr), 0))};
  if (::getgroups(static_cast<int>(own.others.size()), own.others.data()) < 0) {
    return fail_errno("cannot read this process's groups");
  }
  if (const Result<void> grouped = take_groups(user); !grouped) return pass_on(grouped);
  acting.own_ = std::move(own);
  if (::setegid(user.gid) == 0 && ::seteuid(number(user.uid)) == 0) return acting;
  return fail_errno("cannot act as the user " + user.name);
}

ActingAs::~ActingAs() {
  if (!own_) return;
  ROTA_ASSERT(::seteuid(0) == 0 && ::setegid(own_->main) == 0 &&
              ::setgroups(own_->others.size(), own_->others.data()) == 0);
}

}  // namespace rota::os
