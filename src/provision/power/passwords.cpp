#include "provision/power/passwords.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "config/source_text.h"
#include "model/host_list.h"
#include "model/text.h"
#include "os/files.h"
#include "os/users.h"

namespace rota::provision {
namespace {

// The owner's own group is where a new file lands by itself, so only another shows an intent.
bool is_too_open(const struct stat& file) {
  if ((file.st_mode & (S_IWGRP | S_IXGRP | S_IRWXO)) != 0) return true;
  if ((file.st_mode & S_IRGRP) == 0) return false;
  const std::optional<os::Account> owner = os::find_account(UserId{file.st_uid});
  return !owner || owner->group == file.st_gid;
}

}  // namespace

Result<Passwords> Passwords::read(const std::string& path) {
  constexpr off_t kMostBytes = off_t{4} << 20U;
  const Result<os::Descriptor> file = os::open_file(path, O_RDONLY | O_NONBLOCK);
  if (!file && ::access(path.c_str(), R_OK) != 0 && errno == EACCES) {
    return fail(ErrorKind::Denied,
                "{}; it holds the BMCs' passwords, so run this as root, or have root give it to "
                "the admins' group with mode 640",
                file.error().message);
  }
  if (!file) {
    return fail(file.error().kind,
                "{}; it holds the BMCs' passwords, as lines such as `* PASSWORD`, and this must "
                "run on its host",
                file.error().message);
  }
  struct stat status {};
  if (::fstat(file->get(), &status) != 0) return fail_errno("cannot read " + path);
  if (!S_ISREG(status.st_mode) || status.st_size > kMostBytes) {
    return fail("{} must be a plain file of at most 4 MiB", path);
  }
  if (is_too_open(status)) {
    return fail(ErrorKind::Denied,
                "{0} is open to others than its owner; run chmod 600 {0}, or give it to the "
                "admins' group with mode 640",
                path);
  }
  return os::read_all(file->get()).and_then([&](const std::string& text) {
    return parse(text, path);
  });
}

Result<Passwords> Passwords::parse(std::string_view text, const std::string& path) {
  const Result<std::string> clean = config::normalise(text);
  if (!clean) return fail("{}:{}", path, clean.error().message);
  Passwords passwords;
  passwords.path_ = path;
  std::size_t number = 0;
  for (std::string_view line : split(*clean, '\n')) {
    ++number;
    line = trim(line);
    if (line.empty() || line.starts_with('#')) continue;
    for (const char* invisible : {"\u00A0", "\u200B", "\u202F", "\uFEFF"}) {
      if (line.find(invisible) == std::string_view::npos) continue;
      return fail("{}:{}: the line has a no-break or invisible space; type it again", path, number);
    }
    const std::size_t gap = line.find_first_of(" \t");
    const std::string_view hosts = line.substr(0, gap);
    const Result<std::vector<std::string>> names =
        hosts == "*" ? std::vector<std::string>{"*"} : parse_host_list(hosts);
    if (gap == std::string_view::npos || !names) {
      return fail("{}:{}: write a host list or *, a space, and the password", path, number);
    }
    const std::string password{trim(line.substr(gap))};
    if (printable(password) != password) {
      return fail("{}:{}: the password has a tab or a control character; remove it", path, number);
    }
    for (const std::string& name : *names) {
      if (passwords.by_name_.emplace(name, password).second) continue;
      return fail("{}:{}: an earlier line is for the same machine; keep one", path, number);
    }
  }
  return passwords;
}

Result<std::string> Passwords::of(const std::string& machine) const {
  for (const std::string& name : {machine, std::string{"*"}}) {
    if (const auto found = by_name_.find(name); found != by_name_.end()) return found->second;
  }
  return fail(ErrorKind::NotFound, "{} has no password for it; add a line for it, or one for *",
              path_);
}

}  // namespace rota::provision
