#include "cli/fleet/sync_place.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>

#include "cli/fleet/content_digest.h"
#include "client/connection.h"
#include "client/paths.h"
#include "model/text.h"
#include "os/files.h"

namespace rota::cli {
namespace {

bool sets_owners() { return ::geteuid() == 0; }

// Empty if it is missing. `path` is for errors.
Result<os::Descriptor> enter_folder(int parent, const std::string& name, const std::string& path) {
  os::Descriptor found{::openat(parent, name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC)};
  if (!found && errno == ENOENT) return found;
  struct stat status {};
  if (!found || ::fstat(found.get(), &status) != 0) return fail_errno("cannot enter " + path);
  if (S_ISDIR(status.st_mode)) return found;
  if (!S_ISLNK(status.st_mode)) return fail("{} is not a folder there; remove it first", path);
  if (status.st_uid != 0 && status.st_uid != ::geteuid())
    return fail("{} is a link that a user owns, so it is not followed; name its target", path);
  std::array<char, PATH_MAX> target{};
  if (::readlinkat(found.get(), "", target.data(), target.size() - 1) >= 0) {
    os::Descriptor behind{::openat(parent, target.data(), O_PATH | O_DIRECTORY | O_CLOEXEC)};
    if (behind) return behind;
  }
  return fail_errno("cannot follow the link " + path);
}

Result<os::Descriptor> walk_to(const std::string& path, bool make_way) {
  Result<os::Descriptor> folder = os::open_file("/", O_PATH);
  std::string passed;
  for (const std::string_view part : split(path, '/')) {
    if (part.empty() || !folder || !*folder) continue;
    const std::string name{part};
    (passed += '/') += name;
    Result<os::Descriptor> next = enter_folder(folder->get(), name, passed);
    if (next && !*next && make_way) {
      if (::mkdirat(folder->get(), name.c_str(), 0755) != 0 && errno != EEXIST)
        return fail_errno("cannot create the folder " + passed);
      next = enter_folder(folder->get(), name, passed);
    }
    folder = std::move(next);
  }
  return folder;
}

SyncChange compare_attributes(const struct stat& status, const SyncEntry& entry) {
  const bool same_mode = entry.kind == SyncKind::Link || (status.st_mode & ALLPERMS) == entry.mode;
  const bool same_owner =
      !sets_owners() || (status.st_uid == entry.uid && status.st_gid == entry.gid);
  return same_mode && same_owner ? SyncChange::None : SyncChange::Attributes;
}

}  // namespace

SyncPlace::SyncPlace(const SyncEntry& entry)
    : entry_(&entry), name_(entry.path == "/" ? "." : client::base_name(entry.path)) {}

Result<SyncPlace> SyncPlace::find(const SyncEntry& entry, bool make_way) {
  SyncPlace place{entry};
  Result<os::Descriptor> folder = walk_to(os::parent_path(entry.path), make_way);
  if (!folder) return pass_on(folder);
  place.folder_ = std::move(*folder);
  if (!place.folder_) return place;
  const Result<SyncChange> change =
      entry.kind == SyncKind::Folder ? place.compare_folder() : place.compare();
  if (!change) return pass_on(change);
  place.change_ = *change;
  return place;
}

Result<SyncChange> SyncPlace::compare_folder() {
  const Result<os::Descriptor> folder = enter_folder(folder_.get(), name_, entry_->path);
  if (!folder) return pass_on(folder);
  if (!*folder) return SyncChange::Create;
  present_.reset(::openat(folder->get(), ".", O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (!present_ || ::fstat(present_.get(), &status) != 0)
    return fail_errno("cannot read " + entry_->path);
  return entry_->any_will_do ? SyncChange::None : compare_attributes(status, *entry_);
}

Result<SyncChange> SyncPlace::compare() {
  const SyncEntry& entry = *entry_;
  struct stat status {};
  if (::fstatat(folder_.get(), name_.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
    if (errno == ENOENT) return SyncChange::Create;
    return fail_errno("cannot read " + entry.path);
  }
  // Or `rota sync tool --to /bin` would put the tool in the place of the link /bin.
  struct stat behind {};
  const bool leads_to_folder = S_ISLNK(status.st_mode) &&
                               ::fstatat(folder_.get(), name_.c_str(), &behind, 0) == 0 &&
                               S_ISDIR(behind.st_mode);
  if (S_ISDIR(status.st_mode) || (leads_to_folder && entry.leads_to_file))
    return fail("{} is a folder there; remove it first, or end --to with /", entry.path);
  if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
    return fail("{} is a device, a pipe or a socket there; remove it first", entry.path);
  if (S_ISLNK(status.st_mode) != (entry.kind == SyncKind::Link)) return SyncChange::Update;
  if (entry.kind == SyncKind::Link) {
    std::array<char, PATH_MAX> text{};
    const bool same =
        ::readlinkat(folder_.get(), name_.c_str(), text.data(), text.size() - 1) >= 0 &&
        entry.content == text.data();
    return same ? compare_attributes(status, entry) : SyncChange::Update;
  }
  if (static_cast<std::uint64_t>(status.st_size) != entry.size) return SyncChange::Update;
  present_.reset(
      ::openat(folder_.get(), name_.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  const bool same = present_ && content_digest(present_.get(), entry.path) == entry.content;
  return same ? compare_attributes(status, entry) : SyncChange::Update;
}

Result<void> SyncPlace::put(const Fill& fill) const {
  if (entry_->kind == SyncKind::Folder) {
    if (::mkdirat(folder_.get(), name_.c_str(), 0700) == 0 || errno == EEXIST) return {};
    return fail_errno("cannot create the folder " + entry_->path);
  }
  // Hosts that share a file system each write a draft of their own.
  const std::string draft = ".rota-sync-" + client::random_key();
  Result<void> done = entry_->kind == SyncKind::Link ? put_link(draft) : put_file(draft, fill);
  if (done && ::renameat(folder_.get(), draft.c_str(), folder_.get(), name_.c_str()) != 0)
    done = fail_errno("cannot replace " + entry_->path);
  if (!done) ::unlinkat(folder_.get(), draft.c_str(), 0);
  return done;
}

Result<void> SyncPlace::put_file(const std::string& draft, const Fill& fill) const {
  const std::string& path = entry_->path;
  // A file without a name leaves nothing if this process is killed. NFS has none.
  os::Descriptor file{::openat(folder_.get(), ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)};
  const bool unnamed{file};
  if (!unnamed)
    file.reset(::openat(folder_.get(), draft.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600));
  if (!file) return fail_errno("cannot create " + path);
  if (Result<void> filled = fill(file.get()); !filled) return filled;
  const Result<std::string> digest = content_digest(file.get(), path);
  if (!digest) return pass_on(digest);
  if (*digest != entry_->content)
    return fail("the source of {} changed while it was copied; sync it again", path);
  if (Result<void> set = set_attributes(file.get()); !set) return set;
  const std::array<timespec, 2> times{
      {{0, UTIME_OMIT}, {entry_->modified, entry_->modified_nanoseconds}}};
  if (::futimens(file.get(), times.data()) != 0 || ::fsync(file.get()) != 0)
    return fail_errno("cannot write " + path);
  if (unnamed && ::linkat(AT_FDCWD, compose("/proc/self/fd/{}", file.get()).c_str(), folder_.get(),
                          draft.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    return fail_errno("cannot create " + path);
  }
  return {};
}

Result<void> SyncPlace::put_link(const std::string& draft) const {
  if (::symlinkat(entry_->content.c_str(), folder_.get(), draft.c_str()) != 0)
    return fail_errno("cannot create the link " + entry_->path);
  return set_link_owner(draft);
}

Result<void> SyncPlace::settle() const {
  return entry_->kind == SyncKind::Link ? set_link_owner(name_) : set_attributes(present_.get());
}

// The owner first, because a change of owner clears the set-id bits.
Result<void> SyncPlace::set_attributes(int file) const {
  if (sets_owners() && ::fchown(file, entry_->uid, entry_->gid) != 0)
    return fail_errno("cannot set the owner of " + entry_->path);
  if (::fchmod(file, entry_->mode) != 0)
    return fail_errno("cannot set the mode of " + entry_->path);
  return {};
}

Result<void> SyncPlace::set_link_owner(const std::string& name) const {
  if (!sets_owners() ||
      ::fchownat(folder_.get(), name.c_str(), entry_->uid, entry_->gid, AT_SYMLINK_NOFOLLOW) == 0) {
    return {};
  }
  return fail_errno("cannot set the owner of " + entry_->path);
}

}  // namespace rota::cli
