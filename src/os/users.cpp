#include "os/users.h"

#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <vector>

namespace rota::os {
namespace {

std::vector<gid_t> own_groups() {
  std::vector<gid_t> groups(std::max(::getgroups(0, nullptr), 0));
  groups.resize(std::max(::getgroups(static_cast<int>(groups.size()), groups.data()), 0));
  return groups;
}

// Returns the main group. All goes by what this host knows of the uid, not by another host's word.
Result<gid_t> take_groups(const User& user) {
  if (::geteuid() != 0) {
    return fail(ErrorKind::Denied,
                "cannot run as {}: this node's agent runs as uid {}; start it as root", user.name,
                ::geteuid());
  }
  if (user.accountless) {
    if (::setgroups(0, nullptr) != 0) return fail_errno("cannot become the user " + user.name);
    return user.gid;
  }
  const std::optional<Account> account = find_account(user.uid);
  if (!account) {
    return fail(ErrorKind::Denied,
                "cannot run as {}: uid {} has no account on this host; ask an admin to add it",
                user.name, number(user.uid));
  }
  if (::initgroups(account->name.c_str(), account->group) != 0) {
    return fail_errno("cannot become the user " + user.name);
  }
  const std::vector<gid_t> groups = own_groups();
  const bool member = std::find(groups.begin(), groups.end(), user.gid) != groups.end();
  return member ? user.gid : account->group;
}

bool use_kept_capabilities() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  if (::syscall(SYS_capget, &header, sets.data()) != 0) return false;
  for (auto& set : sets) set.effective = set.permitted;
  return ::syscall(SYS_capset, &header, sets.data()) == 0 && ::prctl(PR_SET_KEEPCAPS, 0) == 0;
}

}  // namespace

std::optional<Account> find_account(UserId uid) {
  std::vector<char> storage(16384);
  passwd entry{};
  passwd* found = nullptr;
  ::getpwuid_r(number(uid), &entry, storage.data(), storage.size(), &found);
  if (found == nullptr) return std::nullopt;
  return Account{entry.pw_name, entry.pw_dir, entry.pw_shell, entry.pw_gid};
}

Result<void> become(const User& user) {
  const uid_t uid = number(user.uid);
  if (::geteuid() == uid) return {};
  const Result<gid_t> group = take_groups(user);
  if (!group) return pass_on(group);
  if (::setgid(*group) == 0 && ::setuid(uid) == 0) return {};
  return fail_errno("cannot become the user " + user.name);
}

Result<ActingAs> ActingAs::begin(const User& user, Ids ids) {
  ActingAs acting;
  if (::geteuid() == number(user.uid)) return acting;
  Groups own{::getegid(), own_groups()};
  const Result<gid_t> group = take_groups(user);
  if (!group) return pass_on(group);
  acting.own_ = std::move(own);
  const uid_t uid = number(user.uid);
  const bool changed = ids == Ids::Effective ? ::setegid(*group) == 0 && ::seteuid(uid) == 0
                                             : ::prctl(PR_SET_KEEPCAPS, 1) == 0 &&
                                                   ::setgid(*group) == 0 && ::setuid(uid) == 0;
  if (changed) return acting;
  return fail_errno("cannot act as the user " + user.name);
}

ActingAs::~ActingAs() {
  if (!own_) return;
  ROTA_ASSERT(use_kept_capabilities() && ::setuid(0) == 0 && ::setgid(own_->main) == 0 &&
              ::setgroups(own_->others.size(), own_->others.data()) == 0);
}

}  // namespace rota::os
