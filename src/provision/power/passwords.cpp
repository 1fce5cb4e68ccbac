#include "provision/power/passwords.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "config/source_text.h"
#include "model/host_list.h"
#include "model/text.h"
#include "os/files.h"

namespace rota::provision {

Result<Passwords> Passwords::read(const std::string& path) {
  constexpr off_t kMostBytes = off_t{4} << 20U;
  const Result<os::Descriptor> file = os::open_file(path, O_RDONLY | O_NONBLOCK);
  if (!file) {
    return fail(file.error().kind,
                "{}; it holds the BMCs' passwords, as lines such as `* PASSWORD`, and this must "
                "run on its host as its owner",
                file.error().message);
  }
  struct stat status {};
  if (::fstat(file->get(), &status) != 0) return fail_errno("cannot read " + path);
  if (!S_ISREG(status.st_mode) || status.st_size > kMostBytes) {
    return fail("{} must be a plain file of at most 4 MiB", path);
  }
  if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    return fail(ErrorKind::Denied, "{0} is open to others than its owner; run chmod 600 {0}", path);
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
