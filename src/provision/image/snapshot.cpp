#include "provision/image/snapshot.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cerrno>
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
  std::vector<FileStamp> stamps;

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
  void stamp(const std::string& path, const struct stat& status) {
    stamps.push_back({path, status.st_ino, status.st_size,
                      std::chrono::seconds{status.st_ctim.tv_sec} +
                          std::chrono::nanoseconds{status.st_ctim.tv_nsec}});
  }

  // False only if there is nothing of that name: a link that leads nowhere fails later.
  bool look_at(const std::string& path) {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0 && ::lstat(path.c_str(), &status) != 0) {
      return errno != ENOENT;
    }
    stamp(path, status);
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
    stamp(entry.source, status);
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

Result<std::string> read_finished_file(const std::string& path) {
  const Result<os::Descriptor> file = os::open_file(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  if (!file && errno == EWOULDBLOCK) return still_changing(path);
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
  for (LayerEntry& entry : before.entries) {
    if (!read || entry.type == EntryType::Folder) continue;
    Result<std::string> content = entry.type == EntryType::Link ? os::read_link(entry.source)
                                                                : read_finished_file(entry.source);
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
