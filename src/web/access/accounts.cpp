#include "web/access/accounts.h"

#include <shadow.h>
#include <unistd.h>

#include <vector>

#include "os/environment.h"
#include "os/users.h"

namespace rota::web {
namespace {

// As in the shell that started the server, which in a container may have no account.
Caller server_itself() {
  const uid_t uid = ::geteuid();
  const os::Account account =
      os::find_account(UserId{uid}).value_or(os::Account{std::to_string(uid), "/", "/bin/sh"});
  const std::string home = os::own_variable("HOME");
  return {uid, ::getegid(), account.name, home.starts_with('/') ? home : account.home,
          account.shell};
}

// `usermod --expiredate 1` is how an account is closed to every way of logging in.
bool account_has_expired(const std::string& name) {
  std::vector<char> storage(4096);
  spwd entry{};
  spwd* found = nullptr;
  ::getspnam_r(name.c_str(), &entry, storage.data(), storage.size(), &found);
  return found != nullptr && entry.sp_expire > 0 &&
         wall_clock().time_since_epoch() / std::chrono::days{1} >= entry.sp_expire;
}

}  // namespace

Result<Caller> find_caller(uid_t uid) {
  if (uid == ::geteuid()) return server_itself();
  if (::geteuid() != 0) {
    return fail(ErrorKind::Denied, "this server is only for {}; start your own with `rota web`",
                server_itself().name);
  }
  const std::optional<os::Account> account = os::find_account(UserId{uid});
  if (!account) {
    return fail(ErrorKind::Denied, "uid {} has no account on the server's host; ask an admin", uid);
  }
  if (account_has_expired(account->name))
    return fail(ErrorKind::Denied, "the account {} has expired; ask an admin", account->name);
  return Caller{uid, account->group, account->name, account->home, account->shell};
}

Result<Caller> find_caller(const Token& token) {
  Result<Caller> caller = find_caller(token.uid);
  if (!caller || caller->name == token.user) return caller;
  return fail(ErrorKind::Denied, "the account {} has changed since this sign-in; sign in again",
              token.user);
}

Caller stranger(bool personal_cluster) {
  constexpr uid_t kNobody = 65534;
  if (::geteuid() != 0 || personal_cluster) return server_itself();
  return {kNobody, kNobody, "nobody", "/", "/bin/sh"};
}

}  // namespace rota::web
