#include "provision/image/snapshot.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>
#include <thread>

#include "model/text.h"
#include "os/files.h"

namespace rota::provision {
namespace {

constexpr std::size_t kMostLayerEntries = 10'000;
constexpr off_t kMostLayerMebibytes = 64;
// Longer than the gaps between the steps of one `cp -r`, checkout or save by an editor.
constexpr std::chrono::milliseconds kLayersRest{300};

struct FileStamp {
  std::string path;
  ino_t inode = 0;
  off_t size = 0;
  std::chrono::nanoseconds changed{};
  bool operator==(const FileStamp&) const = default;
};

FileStamp stamp_of(const std::string& path, const struct stat& status) {
  return {path, status.st_ino, status.st_size,
          std::chrono::seconds{status.st_ctim.tv_sec} +
              std::chrono::nanoseconds{status.st_ctim.tv_nsec}};
}

bool is_editors_litter(std::string_view name) {
  return name == ".git" || name.ends_with('~') || name.starts_with(".#") ||
         (name.starts_with('#') && name.ends_with('#')) ||
         (name.starts_with('.') && name.ends_with(".swp"));
}

Failure still_changing(const std::string& path) {
  return fail(ErrorKind::Unavailable, "{} is still being changed", printable(path));
}

// One walk over the folders, which reads no file.
class LayerSurvey {
 public:
  std::vector<LayerEntry> entries;
  std::vector<FileStamp> entry_stamps;  // One for each entry.
  std::vector<FileStamp> stamps;        // Of all that was looked at.

  Result<void> run(const std::string& root, const Machine& machine) {
    // The stamp of the folder above shows one that has only just been renamed away.
    if (!look_at(root)) {
      look_at(os::parent_path(root));
      return {};
    }
    if (auto named = check_top_names(root); !named) return named;
    look_at(root + "/class");
    look_at(root + "/node");
    Result<void> done = add_layer(root + "/default", "default");
    if (done && !machine.node_class.empty()) {
      done = add_layer(root + "/class/" + machine.node_class, "class " + machine.node_class);
    }
    return done ? add_layer(root + "/node/" + machine.name, "node " + machine.name) : done;
  }

 private:
  // False only if there is nothing of that name: a link that leads nowhere fails later.
  bool look_at(const std::string& path) {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0 && ::lstat(path.c_str(), &status) != 0) {
      return errno != ENOENT;
    }
    stamps.push_back(stamp_of(path, status));
    return true;
  }

  static Result<void> check_top_names(const std::string& root) {
    const Result<std::vector<std::string>> names = os::list_directory(root);
    if (!names) return pass_on(names);
    for (const std::string& name : *names) {
      for (const std::string meant : {"default", "class", "node"}) {
        const std::string lower = lower_case(name);
        if (name != meant && (lower == meant || lower == meant + "s" || lower == meant + "es")) {
          return fail("{}/{} is not a layer; name it {}", root, name, meant);
        }
      }
    }
    return {};
  }

  Result<void> add_layer(const std::string& folder, const std::string& layer) {
    return look_at(folder) ? add_folder(folder, "", layer) : Result<void>{};
  }

  Result<void> add_folder(const std::string& folder, const std::string& prefix,
                          const std::string& layer) {
    Result<std::vector<std::string>> names = os::list_directory(folder);
    if (!names) return pass_on(names);
    std::erase_if(*names, is_editors_litter);
    std::ranges::sort(*names);
    for (const std::string& name : *names) {
      auto added =
          add({.path = prefix + name, .layer = layer, .source = compose("{}/{}", folder, name)});
      if (!added) return added;
    }
    return {};
  }

  Result<void> add(LayerEntry entry) {
    struct stat status {};
    if (::lstat(entry.source.c_str(), &status) != 0)
      return fail_errno("cannot read " + entry.source);
    stamps.push_back(stamp_of(entry.source, status));
    if (S_ISDIR(status.st_mode)) {
      entry.type = EntryType::Folder;
    } else if (S_ISLNK(status.st_mode)) {
      entry.type = EntryType::Link;
    } else if (S_ISREG(status.st_mode)) {
      bytes_ += status.st_size;
    } else {
      return fail("{} is not a file, a folder or a link; remove it", printable(entry.source));
    }
    if (bytes_ > kMostLayerMebibytes * 1024 * 1024 || entries.size() == kMostLayerEntries) {
      return fail("with {}, the layers pass {} MiB or {} files; put software into the image",
                  printable(entry.source), kMostLayerMebibytes, kMostLayerEntries);
    }
    entry.mode = status.st_mode & 07777U;
    entry.owner = status.st_uid;
    entry.group = status.st_gid;
    entries.push_back(entry);
    entry_stamps.push_back(stamps.back());
    if (entry.type != EntryType::Folder) return {};
    return add_folder(entry.source, entry.path + "/", entry.layer);
  }

  off_t bytes_ = 0;
};

// There a lease is refused for other reasons too.
bool is_on_nfs(int file) {
  struct statfs status {};
  return ::fstatfs(file, &status) == 0 && status.f_type == NFS_SUPER_MAGIC;
}

// A link above it may point elsewhere and back again between two surveys, which neither would show.
Result<os::Descriptor> open_as_surveyed(const FileStamp& seen, int flags) {
  Result<os::Descriptor> file = os::open_file(seen.path, flags | O_NOFOLLOW);
  if (!file && (errno == EWOULDBLOCK || errno == ENOENT)) return still_changing(seen.path);
  if (!file) return file;
  struct stat status {};
  if (::fstat(file->get(), &status) != 0) return fail_errno("cannot read " + seen.path);
  if (stamp_of(seen.path, status) != seen) return still_changing(seen.path);
  return file;
}

Result<std::string> read_surveyed_link(const FileStamp& seen) {
  const Result<os::Descriptor> link = open_as_surveyed(seen, O_PATH);
  if (!link) return pass_on(link);
  std::string target(PATH_MAX, '\0');
  const ssize_t size = ::readlinkat(link->get(), "", target.data(), target.size());
  if (size < 0) return fail_errno("cannot read " + seen.path);
  return target.substr(0, static_cast<std::size_t>(size));
}

Result<std::string> read_finished_file(const FileStamp& seen) {
  const std::string& path = seen.path;
  const Result<os::Descriptor> file = open_as_surveyed(seen, O_RDONLY | O_NONBLOCK);
  if (!file) return pass_on(file);
  // The kernel refuses a read lease on a file that is open for writing. The signal that a writer
  // would cause while the lease lasts is one that is ignored.
  ::fcntl(file->get(), F_SETSIG, SIGURG);
  if (::fcntl(file->get(), F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN &&
      !is_on_nfs(file->get())) {
    return still_changing(path);
  }
  Result<std::string> bytes = os::read_all(file->get());
  ::fcntl(file->get(), F_SETLEASE, F_UNLCK);
  if (!bytes) return fail("cannot read {}: {}", path, bytes.error().message);
  return bytes;
}

Result<void> check_at_rest(const std::vector<FileStamp>& stamps) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  for (const FileStamp& stamp : stamps) {
    if (std::chrono::abs(now - stamp.changed) < kLayersRest) return still_changing(stamp.path);
  }
  return {};
}

Result<std::vector<LayerEntry>> try_snapshot(const std::string& root, const Machine& machine) {
  const Result<os::Descriptor> lock = os::open_file(root, O_RDONLY | O_DIRECTORY);
  if (lock && ::flock(lock->get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return still_changing(root);
  }
  LayerSurvey before;
  Result<void> read = before.run(root, machine);
  if (const auto resting = check_at_rest(before.stamps); !resting) return pass_on(resting);
  for (std::size_t index = 0; index < before.entries.size(); ++index) {
    LayerEntry& entry = before.entries[index];
    const FileStamp& seen = before.entry_stamps[index];
    if (!read || entry.type == EntryType::Folder) continue;
    Result<std::string> content =
        entry.type == EntryType::Link ? read_surveyed_link(seen) : read_finished_file(seen);
    if (content) entry.content = std::move(*content);
    if (!content) read = pass_on(content);
  }
  // A failure counts only if it is not the result of a change.
  LayerSurvey after;
  const Result<void> again = after.run(root, machine);
  if (before.stamps != after.stamps) return still_changing(root);
  if (!read || !again) return pass_on(read ? again : read);
  return std::move(before.entries);
}

}  // namespace

Result<std::vector<LayerEntry>> snapshot_layers(const std::string& root, const Machine& machine,
                                                Duration patience) {
  if (machine.node_class.find('/') != std::string::npos || machine.node_class.starts_with('.')) {
    return fail("the class {} of {} cannot name a layer", in_quotes(machine.node_class),
                machine.name);
  }
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (true) {
    Result<std::vector<LayerEntry>> entries = try_snapshot(root, machine);
    if (entries || entries.error().kind != ErrorKind::Unavailable) return entries;
    if (std::chrono::steady_clock::now() >= deadline) {
      entries.error().message += "; try again when that is done";
      return entries;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
  }
}

}  // namespace rota::provision
