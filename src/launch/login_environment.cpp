#include "launch/login_environment.h"

#include <sys/auxv.h>
#include <unistd.h>

#include <cstdlib>

#include "model/text.h"
#include "os/files.h"
#include "os/spawn.h"
#include "os/users.h"

namespace rota::launch {
namespace {

constexpr std::chrono::seconds kPatience{60};
// Parts the environment from whatever the profile prints before and after it.
constexpr std::string_view kFence = "rota-login-environment";

bool usable_shell(const std::string& shell) {
  return !shell.ends_with("/nologin") && !shell.ends_with("/false") &&
         ::access(shell.c_str(), X_OK) == 0;
}

os::Account login_account(const User& user) {
  os::Account account = os::find_account(user.uid).value_or(os::Account{user.name, "/", ""});
  if (!usable_shell(account.shell)) account.shell = "/bin/sh";
  // An agent that the user started has the home that the user means.
  const char* own_home = std::getenv("HOME");
  if (own_home != nullptr && ::getauxval(AT_EUID) == number(user.uid)) account.home = own_home;
  return account;
}

std::optional<Environment> parse_dump(std::string_view dump) {
  const std::string fence = compose("{}\n", kFence);
  const std::size_t begin = dump.find(fence);
  const std::size_t end = dump.rfind('\0' + fence);
  if (end == std::string_view::npos || begin + fence.size() > end) return std::nullopt;
  Environment entries;
  for (const std::string_view entry :
       split(dump.substr(0, end).substr(begin + fence.size()), '\0')) {
    if (!entry.starts_with("_=") && !entry.starts_with("SHLVL=")) entries.emplace_back(entry);
  }
  return entries;
}

}  // namespace

Result<Environment> login_environment(const User& user) {
  const os::Account account = login_account(user);
  // A file and not a pipe, which a daemon that the profile starts could hold open.
  const Result<os::Descriptor> dump = os::memory_file("environment");
  if (!dump) return pass_on(dump);
  // The dash in argv[0] is the one way to ask for a login that every shell takes along with -c.
  const Result<pid_t> shell =
      os::spawn({.program = account.shell,
                 .arguments = {"-" + account.shell.substr(account.shell.rfind('/') + 1), "-c",
                               compose("echo {0}; /usr/bin/env -0; echo {0}", kFence)},
                 .environment = Environment{"HOME=" + account.home, "SHELL=" + account.shell,
                                            "USER=" + account.name, "LOGNAME=" + account.name,
                                            "PATH=/usr/local/bin:/usr/bin:/bin"},
                 .descriptors = {-1, dump->get(), -1}});
  if (!shell) return pass_on(shell);
  if (!os::wait_for(*shell, kPatience)) {
    return fail(ErrorKind::System,
                "the login shell {} was still reading its profile after {} s; mend the profile, or "
                "submit with --export=ALL",
                account.shell, kPatience.count());
  }
  ::lseek(dump->get(), 0, SEEK_SET);
  std::optional<Environment> entries = parse_dump(os::read_all(dump->get()).value_or(""));
  if (entries) return std::move(*entries);
  return fail(ErrorKind::System,
              "the login shell {} ended without running a command; look for exit or exec in its "
              "profile, or submit with --export=ALL",
              account.shell);
}

}  // namespace rota::launch
