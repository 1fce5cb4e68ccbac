#include "node/agent/terminals.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utmpx.h>

#include <algorithm>
#include <cstring>
#include <tuple>

#include "model/text.h"
#include "os/files.h"
#include "os/users.h"

namespace rota::node {
namespace {

struct Terminal {
  std::string path;
  UserId owner{};
  timespec last_input{};
};

// Programs besides root's write utmp, and merely opening some devices has effects.
bool is_terminal_name(std::string_view line) {
  if (line.starts_with("pts/")) return parse_unsigned(line.substr(4)).has_value();
  return (line.starts_with("tty") || line.starts_with("hvc")) && is_digit(line.back()) &&
         std::all_of(line.begin(), line.end(),
                     [](char letter) { return is_letter(letter) || is_digit(letter); });
}

std::optional<Terminal> terminal_named(std::string_view line) {
  std::string path = compose("/dev/{}", line);
  struct stat status {};
  if (!is_terminal_name(line) || ::lstat(path.c_str(), &status) != 0 || !S_ISCHR(status.st_mode))
    return std::nullopt;
  return Terminal{std::move(path), UserId{status.st_uid}, status.st_atim};
}

// An entry may outlive its login, and the terminal then be someone else's.
std::vector<Terminal> login_terminals() {
  std::vector<Terminal> terminals;
  ::setutxent();
  while (const utmpx* entry = ::getutxent()) {
    if (entry->ut_type != USER_PROCESS) continue;
    std::optional<Terminal> terminal =
        terminal_named({entry->ut_line, ::strnlen(entry->ut_line, sizeof entry->ut_line)});
    const auto account = terminal ? os::find_account(terminal->owner) : std::nullopt;
    if (account && std::strncmp(account->name.c_str(), entry->ut_user, sizeof entry->ut_user) == 0)
      terminals.push_back(std::move(*terminal));
  }
  ::endutxent();
  return terminals;
}

std::vector<Terminal> pseudo_terminals() {
  std::vector<Terminal> terminals;
  const std::vector<std::string> names =
      os::list_directory("/dev/pts").value_or(std::vector<std::string>{});
  for (const std::string& name : names) {
    if (std::optional<Terminal> terminal = terminal_named("pts/" + name))
      terminals.push_back(std::move(*terminal));
  }
  return terminals;
}

std::map<UserId, std::vector<std::string>> paths_by_owner(std::vector<Terminal> terminals) {
  std::sort(terminals.begin(), terminals.end(), [](const Terminal& one, const Terminal& other) {
    return std::tie(one.last_input.tv_sec, one.last_input.tv_nsec) >
           std::tie(other.last_input.tv_sec, other.last_input.tv_nsec);
  });
  std::map<UserId, std::vector<std::string>> paths;
  for (Terminal& terminal : terminals) paths[terminal.owner].push_back(std::move(terminal.path));
  return paths;
}

// `mesg n` takes the group's right to write away.
bool accepts_notices(const struct stat& status, UserId user) {
  return S_ISCHR(status.st_mode) && status.st_uid == number(user) &&
         (status.st_mode & S_IWGRP) != 0;
}

}  // namespace

std::map<UserId, std::vector<std::string>> find_terminals() {
  std::map<UserId, std::vector<std::string>> paths = paths_by_owner(login_terminals());
  paths.merge(paths_by_owner(pseudo_terminals()));
  return paths;
}

bool write_to_terminal(const std::string& path, UserId user, std::string_view text) {
  const Result<os::Descriptor> terminal =
      os::open_file(path, O_WRONLY | O_NOCTTY | O_NONBLOCK | O_NOFOLLOW);
  // It may have changed hands since it was found.
  struct stat status {};
  return terminal && ::fstat(terminal->get(), &status) == 0 && accepts_notices(status, user) &&
         ::isatty(terminal->get()) == 1 && ::write(terminal->get(), text.data(), text.size()) > 0;
}

}  // namespace rota::node
