#include "os/folder_tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <optional>
#include <vector>

#include "model/text.h"
#include "os/machine.h"

namespace rota::os {
namespace {

constexpr std::size_t kDeepest = 32;  // Each level holds a descriptor and a buffer.

struct Closer {
  void operator()(DIR* listing) const { ::closedir(listing); }
};

struct Level {
  std::unique_ptr<DIR, Closer> listing;
  std::string name;
  int descriptor() const { return ::dirfd(listing.get()); }
};

struct Entry {
  int folder = AT_FDCWD;
  std::string name;
  struct statx status {};

  bool look() {
    return ::statx(folder, name.c_str(), AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT, STATX_BASIC_STATS,
                   &status) == 0;
  }
  bool is_folder() const { return S_ISDIR(status.stx_mode); }
  bool is_mount() const { return (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0; }
  std::uint64_t bytes() const { return status.stx_blocks * 512; }
};

// Depth first. A folder is listed only if enter() is called for it.
class Walk {
 public:
  bool enter(const Entry& entry) {
    const int folder =
        ::openat(entry.folder, entry.name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0) return false;
    levels_.push_back({std::unique_ptr<DIR, Closer>{::fdopendir(folder)}, entry.name});
    if (levels_.back().listing) return true;
    ::close(folder);
    levels_.pop_back();
    return false;
  }
  // Of the innermost folder. Empty at its end.
  std::optional<Entry> next() {
    while (const dirent* found = ::readdir(levels_.back().listing.get())) {
      Entry entry{levels_.back().descriptor(), found->d_name};
      if (entry.name != "." && entry.name != ".." && entry.look()) return entry;
    }
    return std::nullopt;
  }
  Entry leave() {
    std::string name = std::move(levels_.back().name);
    levels_.pop_back();
    return {levels_.empty() ? AT_FDCWD : levels_.back().descriptor(), std::move(name)};
  }
  std::size_t depth() const { return levels_.size(); }
  int top() const { return levels_.front().descriptor(); }

 private:
  std::vector<Level> levels_;
};

class Removal {
 public:
  Removal(const std::string& path, std::uint64_t& freed) : path_(path), freed_(freed) {}

  Result<bool> run(std::size_t most_entries) {
    Entry top{AT_FDCWD, path_};
    if (top.look()) take(top);
    while (walk_.depth() > 0 && removed_ < most_entries) {
      if (const std::optional<Entry> entry = walk_.next()) {
        take(*entry);
      } else {
        const Entry folder = walk_.leave();
        note(::unlinkat(folder.folder, folder.name.c_str(), AT_REMOVEDIR) == 0, folder);
      }
    }
    if (!top.look() && errno == ENOENT) return true;
    if (removed_ > 0) return false;
    return obstacle_.value_or(fail(ErrorKind::System, "cannot look at {}", path_));
  }

 private:
  void note(bool done, const Entry& entry) {
    if (done) {
      ++removed_;
    } else if (!obstacle_) {
      obstacle_ = fail_errno(compose("cannot remove {} in {}", in_quotes(entry.name), path_));
    }
  }

  void take(const Entry& entry) {
    const char* name = entry.name.c_str();
    if (!entry.is_folder() || entry.is_mount()) {
      const bool gone = ::unlinkat(entry.folder, name, entry.is_folder() ? AT_REMOVEDIR : 0) == 0;
      if (gone && entry.status.stx_nlink == 1) freed_ += entry.bytes();
      return note(gone, entry);
    }
    // Most of a job's folders are empty, and to list one costs more than this try.
    if (::unlinkat(entry.folder, name, AT_REMOVEDIR) == 0) return note(true, entry);
    // Root needs no such help, and must not risk following a link that has just replaced the
    // folder.
    if ((entry.status.stx_mode & S_IRWXU) != S_IRWXU && ::geteuid() != 0) {
      ::fchmodat(entry.folder, name, S_IRWXU, 0);
    }
    if (walk_.depth() == kDeepest) {
      const std::string lifted = compose("deep-{:x}", random_number());
      note(::renameat(entry.folder, name, walk_.top(), lifted.c_str()) == 0, entry);
    } else if (!walk_.enter(entry)) {
      note(false, entry);
    }
  }

  const std::string& path_;
  std::uint64_t& freed_;
  Walk walk_;
  std::size_t removed_ = 0;
  std::optional<Failure> obstacle_;
};

}  // namespace

std::uint64_t measure_tree(const std::string& path, std::size_t most_entries) {
  Walk walk;
  walk.enter({AT_FDCWD, path});
  std::uint64_t bytes = 0;
  for (std::size_t seen = 0; walk.depth() > 0 && seen < most_entries; ++seen) {
    const std::optional<Entry> entry = walk.next();
    if (!entry) {
      walk.leave();
    } else if (entry->is_mount()) {
      continue;
    } else if (!entry->is_folder()) {
      bytes += entry->bytes() / std::max(entry->status.stx_nlink, 1U);
    } else if (walk.depth() < kDeepest) {
      walk.enter(*entry);
    }
  }
  return bytes;
}

Result<bool> remove_tree(const std::string& path, std::size_t most_entries, std::uint64_t& freed) {
  return Removal{path, freed}.run(most_entries);
}

}  // namespace rota::os
