#include "node/root/job_root.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "os/files.h"
#include "os/mounts.h"

namespace rota::node {
namespace {

constexpr auto kSystemFolders = std::to_array<std::string_view>(
    {"bin", "etc", "lib", "lib32", "lib64", "libx32", "opt", "sbin", "usr"});
constexpr auto kKernelFolders = std::to_array<std::string_view>({"dev", "proc", "run", "sys"});

bool is_system_folder(std::string_view name) {
  return std::ranges::count(kSystemFolders, name) > 0;
}
bool is_images_folder(std::string_view name) {
  return std::ranges::count(kKernelFolders, name) == 0;
}
bool is_any_entry(std::string_view /*name*/) { return true; }

Result<void> create_entry(const std::string& path, bool folder) {
  const int made = folder ? ::mkdir(path.c_str(), 0755) : ::mknod(path.c_str(), S_IFREG | 0644, 0);
  if (made != 0) return fail_errno("cannot create " + path);
  return {};
}

Result<void> mirror_entry(const os::Descriptor& source, const std::string& target,
                          os::MountLimits limits) {
  struct stat status {};
  if (!source || ::fstat(source.get(), &status) != 0) return fail_errno("cannot look at " + target);
  if (S_ISLNK(status.st_mode)) {
    std::string text(PATH_MAX, '\0');
    text.resize(std::max<ssize_t>(0, ::readlinkat(source.get(), "", text.data(), text.size())));
    if (::symlink(text.c_str(), target.c_str()) != 0) return fail_errno("cannot create " + target);
    return {};
  }
  const Result<os::Descriptor> copy = os::copy_mounts(source, limits);
  if (!copy) return pass_on(copy);
  return create_entry(target, S_ISDIR(status.st_mode))
      .and_then([&] { return os::open_place(target); })
      .and_then([&](const os::Descriptor& place) { return os::attach_mounts(*copy, place); });
}

Result<void> mount_kernel_folders(const std::string& root, bool sealed) {
  // Devices can be written on a read-only mount, but nothing can be left in /dev/mqueue.
  for (const std::string folder : {"/dev", "/sys"}) {
    Result<void> done = os::open_place(folder).and_then([&](const os::Descriptor& place) {
      return mirror_entry(place, root + folder, {.read_only = true});
    });
    if (!done) return done;
  }
  const std::string proc = root + "/proc";
  if (Result<void> made = create_entry(proc, true); !made) return made;
  if (::mount("proc", proc.c_str(), "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC,
              sealed ? "hidepid=2" : nullptr) != 0) {
    return fail_errno("cannot mount /proc");
  }
  return {};
}

}  // namespace

// `source` may be `target` itself.
Result<void> JobRoot::rebuild(const std::string& source, const std::string& target,
                              bool (*wanted)(std::string_view)) {
  const Result<os::Descriptor> folder = os::open_place(source);
  if (!folder) return pass_on(folder);
  const Result<std::vector<std::string>> names = os::list_directory(source);
  if (!names) return pass_on(names);
  if (::mount("root", target.c_str(), "tmpfs", MS_NOSUID | MS_NODEV, "mode=755") != 0) {
    return fail_errno("cannot mount a folder on " + target);
  }
  Result<os::Descriptor> mounted = os::open_place(target);
  if (!mounted) return pass_on(mounted);
  own_mounts_.push_back(std::move(*mounted));
  for (const std::string& name : *names) {
    if (!wanted(name)) continue;
    const os::Descriptor entry{
        ::openat(folder->get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC)};
    Result<void> done = mirror_entry(entry, compose("{}/{}", target, name), {true, true});
    if (!done) return done;
  }
  return {};
}

Result<void> JobRoot::enter(const launch::JobSite& site, const std::string& job_folder) {
  const RootImage& image = *site.launch.root;
  if (!image.path.empty() && ::access((image.path + "/.").c_str(), F_OK) != 0) {
    return fail("this node lacks {}, the folder of the root image {}; ask an admin", image.path,
                image.name);
  }
  const std::string root = job_folder + "/root";
  Result<void> done = create_entry(root, true);
  if (done) {
    done = image.path.empty() ? rebuild("/", root, is_system_folder)
                              : rebuild(image.path, root, is_images_folder);
  }
  if (done) done = mount_kernel_folders(root, site.launch.sealed_owner.has_value());
  if (!done) return done;
  if (::chdir(root.c_str()) != 0 || ::syscall(SYS_pivot_root, ".", ".") != 0 ||
      ::umount2(".", MNT_DETACH) != 0 || ::chdir("/") != 0) {
    return fail_errno("cannot change to the job's root");
  }
  return {};
}

Result<void> JobRoot::make_way(const std::string& path, bool folder) {
  if (::access(path.c_str(), F_OK) == 0) return {};
  const std::string parent = os::parent_path(path);
  Result<void> done = make_way(parent, true);
  if (done && ::access(parent.c_str(), W_OK) != 0) done = rebuild(parent, parent, is_any_entry);
  if (!done) return done;
  ::unlink(path.c_str());  // A link to what is not in this root.
  return create_entry(path, folder);
}

Result<void> JobRoot::make_read_only() {
  for (const os::Descriptor& mount : std::exchange(own_mounts_, {})) {
    if (::mount(nullptr, compose("/proc/self/fd/{}", mount.get()).c_str(), nullptr,
                MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID | MS_NODEV, nullptr) != 0) {
      return fail_errno("cannot make the job's root read-only");
    }
  }
  return {};
}

bool belongs_to_image(const std::string& path) {
  const std::string top = path.substr(1, path.find('/', 1) - 1);
  return top.empty() || !is_images_folder(top) || (is_system_folder(top) && top != "opt");
}

}  // namespace rota::node
