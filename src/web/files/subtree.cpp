#include "web/files/subtree.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "client/paths.h"
#include "model/limits.h"
#include "model/text.h"
#include "os/files.h"

namespace rota::web {
namespace {

constexpr int kMostLinks = 40;  // As the kernel's limit.

ErrorKind kind_of_errno(int number) {
  switch (number) {
    case ENOENT:
    case ENOTDIR: return ErrorKind::NotFound;
    case EACCES:
    case EPERM:
    case EROFS: return ErrorKind::Denied;
    case EEXIST:
    case ENOTEMPTY:
    case EISDIR:
    case EBUSY:
    case ENOSPC:
    case EDQUOT: return ErrorKind::WrongState;
    case ENAMETOOLONG:
    case ELOOP:
    case EILSEQ:
    case EINVAL: return ErrorKind::Invalid;
    default: return ErrorKind::System;
  }
}

}  // namespace

Failure file_failure(std::string_view verb, std::string_view shown) {
  const int number = errno;
  return fail(kind_of_errno(number), "cannot {} {}: {}", verb, shown, std::strerror(number));
}

Result<struct stat> Place::status() const {
  struct stat found {};
  if (::fstatat(folder.get(), name.c_str(), &found, AT_SYMLINK_NOFOLLOW) == 0) return found;
  return file_failure("find", shown);
}

struct Subtree::Walk {
  std::string shown;
  std::vector<os::Descriptor> folders;  // From the root to where it stands.
  std::vector<std::string> ahead;       // The next name is the last.
  int links = 0;

  void put_ahead(std::string_view path) {
    const std::vector<std::string_view> names = split(path, '/');
    std::for_each(names.rbegin(), names.rend(), [this](std::string_view name) {
      if (!name.empty() && name != ".") ahead.emplace_back(name);
    });
  }
  Place at(std::string name) { return {std::move(folders.back()), std::move(name), shown}; }
};

Result<Subtree> Subtree::open(const std::string& root, std::string called) {
  Subtree tree;
  tree.root_.reset(::open(root.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!tree.root_) return file_failure("open", called);
  if (root.starts_with('/')) tree.spellings_.push_back(client::absolute_path("/", root));
  if (Result<std::string> real = os::read_link(compose("/proc/self/fd/{}", tree.root_.get())))
    tree.spellings_.push_back(std::move(*real));
  tree.called_ = std::move(called);
  return tree;
}

Failure Subtree::leads_out(const Walk& walk) const {
  return fail(ErrorKind::Denied, "{} leads out of {} by a link; name a file inside it", walk.shown,
              called_);
}

Result<void> Subtree::follow(Walk& walk, int link) const {
  if (++walk.links > kMostLinks) return fail("{} is a loop of links; mend them", walk.shown);
  std::string target(kMaxPathBytes, '\0');
  const ssize_t size = ::readlinkat(link, "", target.data(), target.size());
  if (size < 0) return file_failure("follow", walk.shown);
  target.resize(static_cast<std::size_t>(size));
  if (target.starts_with('/')) {
    const auto root = std::ranges::find_if(spellings_, [&target](const std::string& spelling) {
      return spelling == "/" || (target + '/').starts_with(spelling + '/');
    });
    if (root == spellings_.end()) return leads_out(walk);
    target.erase(0, root->size());
    walk.folders.resize(1);
  }
  walk.put_ahead(target);
  return {};
}

Result<Place> Subtree::locate(std::string_view path, LastLink last) const {
  Walk walk{.shown = path.empty() ? called_ : in_quotes(path)};
  walk.put_ahead(path);
  if (path.starts_with('/') || std::ranges::count(walk.ahead, "..") > 0) {
    return fail(ErrorKind::Denied, "{} is not a path inside {}; write it without .. or a leading /",
                walk.shown, called_);
  }
  walk.folders.emplace_back(::fcntl(root_.get(), F_DUPFD_CLOEXEC, 0));
  while (!walk.ahead.empty()) {
    std::string name = std::move(walk.ahead.back());
    walk.ahead.pop_back();
    if (name == "..") {
      if (walk.folders.size() == 1) return leads_out(walk);
      walk.folders.pop_back();
      continue;
    }
    const bool is_last = walk.ahead.empty();
    os::Descriptor next{
        ::openat(walk.folders.back().get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC)};
    if (!next && errno == ENOENT && is_last) return walk.at(std::move(name));
    struct stat status {};
    if (!next || ::fstat(next.get(), &status) != 0) return file_failure("reach", walk.shown);
    if (S_ISLNK(status.st_mode) && (!is_last || last == LastLink::Follow)) {
      if (const Result<void> followed = follow(walk, next.get()); !followed)
        return pass_on(followed);
    } else if (is_last) {
      return walk.at(std::move(name));
    } else {
      walk.folders.push_back(std::move(next));
    }
  }
  return walk.at(".");
}

}  // namespace rota::web
