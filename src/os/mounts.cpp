#include "os/mounts.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <linux/openat2.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/files.h"

// By system call, because C libraries before 2.36 lack these functions.
namespace rota::os {
namespace {

bool set_attributes(int mounts, const char* path, mount_attr attributes) {
  return ::syscall(SYS_mount_setattr, mounts, path, AT_EMPTY_PATH | AT_RECURSIVE, &attributes,
                   sizeof attributes) == 0;
}

}  // namespace

bool may_mount() {
  // Entering a namespace would undo a chroot.
  struct stat own {};
  struct stat first {};
  if (::stat("/", &own) == 0 && ::stat("/proc/1/root/", &first) == 0 &&
      (own.st_dev != first.st_dev || own.st_ino != first.st_ino)) {
    return false;
  }
  const Result<Descriptor> place = open_place("/dev/null");
  return ::geteuid() == 0 && place && copy_mounts(*place, {});
}

Result<Descriptor> new_mount_namespace() {
  const std::string own = "/proc/self/ns/mnt";
  const Result<Descriptor> before = open_file(own, O_RDONLY);
  if (!before) return pass_on(before);
  if (::unshare(CLONE_NEWNS) != 0) return fail_errno("cannot make a mount namespace");
  Result<Descriptor> made = open_file(own, O_RDONLY);
  if (!set_attributes(AT_FDCWD, "/", {.propagation = MS_SLAVE})) {
    made = fail_errno("cannot keep a job's mounts from the node");
  }
  ROTA_ASSERT(::setns(before->get(), CLONE_NEWNS) == 0);
  return made;
}

Result<Descriptor> open_place(const std::string& path) {
  // O_DIRECTORY is what makes an automounter mount the last part.
  for (const int kind : {O_DIRECTORY, 0}) {
    const open_how how{.flags = static_cast<std::uint64_t>(O_PATH | O_CLOEXEC | kind),
                       .resolve = RESOLVE_NO_MAGICLINKS};
    const long place = ::syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how);
    if (place >= 0) return Descriptor{static_cast<int>(place)};
  }
  return fail_errno("cannot open " + path);
}

Result<Descriptor> copy_mounts(const Descriptor& source, MountLimits limits) {
  Descriptor copy{static_cast<int>(
      ::syscall(SYS_open_tree, source.get(), "",
                OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE))};
  mount_attr attributes{.propagation = MS_SLAVE};
  if (limits.read_only) attributes.attr_set |= MOUNT_ATTR_RDONLY;
  if (limits.harmless) attributes.attr_set |= MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;
  // What the node mounts there later would arrive without the limits.
  if (attributes.attr_set != 0) attributes.propagation = MS_PRIVATE;
  if (!copy || !set_attributes(copy.get(), "", attributes)) return fail_errno("cannot mount it");
  return copy;
}

Result<void> attach_mounts(const Descriptor& copy, const Descriptor& target) {
  if (::syscall(SYS_move_mount, copy.get(), "", target.get(), "",
                MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) != 0) {
    return fail_errno("cannot mount it");
  }
  return {};
}

}  // namespace rota::os
