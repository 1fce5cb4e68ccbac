#include "node/job_mounts.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "launch/task_start.h"
#include "launch/working_folder.h"
#include "model/text.h"
#include "node/root/job_root.h"
#include "os/files.h"
#include "os/mounts.h"
#include "os/users.h"

namespace rota::node {
namespace {

struct stat status_of(const os::Descriptor& place) {
  struct stat status {};
  ::fstat(place.get(), &status);
  return status;
}

std::string real_path(const os::Descriptor& place) {
  return os::read_link(compose("/proc/self/fd/{}", place.get())).value_or("/");
}

// The kernel's own file systems have files that belong to a user and are not the user's to choose.
bool is_ordinary(const os::Descriptor& place) {
  constexpr auto kKernels = std::to_array<long>(
      {PROC_SUPER_MAGIC, SYSFS_MAGIC, DEVPTS_SUPER_MAGIC, CGROUP_SUPER_MAGIC, CGROUP2_SUPER_MAGIC});
  struct statfs system {};
  const mode_t mode = status_of(place).st_mode;
  return (S_ISDIR(mode) || S_ISREG(mode)) && ::fstatfs(place.get(), &system) == 0 &&
         std::find(kKernels.begin(), kKernels.end(), system.f_type) == kKernels.end();
}

// Made read-only, these would keep a setuid program from writing its records.
bool is_systems(const std::string& path) {
  constexpr std::array<std::string_view, 4> kFolders = {"/etc/", "/var/", "/run/", "/dev/"};
  return path == "/" || std::any_of(kFolders.begin(), kFolders.end(), [&](std::string_view start) {
           return (path + "/").starts_with(start);
         });
}

// A source as the node sees it, taken before the private folders cover anything.
struct Copy {
  BindMount bind;  // With an absolute target.
  os::Descriptor mounts;
  struct stat status {};

  bool is(const os::Descriptor& place) const {
    const struct stat other = status_of(place);
    return other.st_dev == status.st_dev && other.st_ino == status.st_ino;
  }
};

struct Source {
  os::Descriptor place;
  struct stat status {};
};

Result<Source> open_source(const std::string& path) {
  Result<os::Descriptor> place = os::open_place(path);
  if (!place) return pass_on(place);
  const struct stat status = status_of(*place);
  return Source{std::move(*place), status};
}

Result<Copy> copy_of(const Result<Source>& source, BindMount bind, bool harmless) {
  if (!source) return pass_on(source);
  Result<os::Descriptor> mounts = os::copy_mounts(source->place, {bind.read_only, harmless});
  if (!mounts) return pass_on(mounts);
  return Copy{std::move(bind), std::move(*mounts), source->status};
}

// Makes it, as a folder or a file like the source, if it is missing.
Result<os::Descriptor> open_target(const Copy& copy) {
  const std::string& path = copy.bind.target;
  if (Result<os::Descriptor> found = os::open_place(path)) return found;
  const bool folder = S_ISDIR(copy.status.st_mode);
  Result<void> made = os::make_directories(folder ? path : os::parent_path(path), 0755);
  if (made && !folder && ::mknod(path.c_str(), S_IFREG | 0644, 0) != 0 && errno != EEXIST) {
    made = fail_errno("cannot create " + path);
  }
  if (!made) return pass_on(made);
  return os::open_place(path);
}

Result<void> attach_as_root(const Copy& copy) {
  const Result<os::Descriptor> target = open_target(copy);
  if (!target) return pass_on(target);
  if (copy.is(*target) && !copy.bind.read_only) return {};
  return os::attach_mounts(copy.mounts, *target);
}

Failure blame(const BindMount& bind, const Error& error, ErrorKind kind) {
  return fail(kind, "cannot bind {} to {}: {}", bind.source, bind.target, error.message);
}

class Mounter {
 public:
  Mounter(const launch::JobSite& site, const std::string& job_folder)
      : site_(site), owner_(site.job().owner), job_folder_(job_folder) {}

  Result<void> run() {
    Result<void> done = copy_binds();
    if (done && site_.private_tmp) {
      copy_working_folder();
      done = copy_temporary_folders();
      if (done) done = site_.launch.root ? change_root() : copy_own_folders();
      if (done) done = cover_temporary_folders();
    }
    if (!done) return done;
    // Root goes first, while nothing that the user made is on its way.
    for (const Copy& copy : sites_) {
      done = attach_as_root(copy);
      if (!done) return blame(copy.bind, done.error(), ErrorKind::System);
    }
    if (working_) (void)attach_as_user(*working_);  // Else the start fails, and says why.
    for (const Copy& copy : own_) {
      done = attach_as_root(copy);
      if (!done) return blame(copy.bind, done.error(), ErrorKind::System);
    }
    for (const Copy& copy : homes_) {
      done = os::open_place(copy.bind.target).and_then([&](const os::Descriptor& target) {
        return os::attach_mounts(copy.mounts, target);
      });
      if (!done) return blame(copy.bind, done.error(), ErrorKind::Invalid);
    }
    for (const Copy& copy : users_) {
      done = attach_as_user(copy);
      if (!done) return blame(copy.bind, done.error(), ErrorKind::Invalid);
    }
    return {};
  }

 private:
  static Result<Copy> copy_as_root(const BindMount& bind) {
    return copy_of(open_source(bind.source), bind, false);
  }

  Result<Source> open_as_user(const std::string& path) const {
    const Result<os::ActingAs> acting = os::ActingAs::begin(owner_, os::ActingAs::Ids::All);
    if (!acting) return pass_on(acting);
    Result<Source> source = open_source(path);
    if (!source) return source;
    if (!is_ordinary(source->place)) return fail("only ordinary files and folders can be bound");
    if (::faccessat(source->place.get(), "", R_OK, AT_EMPTY_PATH | AT_EACCESS) != 0) {
      return fail_errno("cannot read " + path);
    }
    return source;
  }

  Result<void> copy_binds() {
    for (BindMount bind : site_.launch.setup.containment.binds) {
      const bool in_working_folder = !bind.target.starts_with('/');
      bind.target = bind_target(site_, bind);
      Result<Copy> copy = copy_as_root(bind);
      if (!copy) return blame(bind, copy.error(), ErrorKind::System);
      (in_working_folder ? users_ : sites_).push_back(std::move(*copy));
    }
    for (BindMount bind : site_.job().spec->binds) {
      bind.target = bind_target(site_, bind);
      Result<Copy> copy = copy_of(open_as_user(bind.source), bind, true);
      if (!copy) return blame(bind, copy.error(), ErrorKind::Invalid);
      users_.push_back(std::move(*copy));
    }
    return {};
  }

  // What a job needs of Rota stays where it is. A folder also shows the next agent's socket.
  Result<void> copy_own_folders() {
    const std::string sockets = os::parent_path(site_.agent_socket);
    const std::string programs = os::parent_path(os::program_beside_this("rota").value_or("/"));
    for (const std::string& path : {sockets, site_.agent_socket, os::parent_path(site_.node_file),
                                    site_.scratch, os::parent_path(programs), programs}) {
      if (!launch::in_temporary_folder(path)) continue;
      if (Result<Copy> copy = copy_as_root({path, path})) own_.push_back(std::move(*copy));
    }
    return {};
  }

  // A root image shows its user's home and working folder, by their names and by their real paths.
  void copy_users_folders() {
    std::vector<std::string> paths;
    if (const std::optional<os::Account> account = os::find_account(owner_.uid))
      paths.push_back(account->home);
    if (!site_.job().spec->no_shared_files) paths.push_back(site_.job().spec->directory);
    for (const std::string& path : paths) {
      const Result<Source> source = open_as_user(path);
      if (!source || !path.starts_with('/')) continue;
      for (const std::string& target : {path, real_path(source->place)}) {
        const std::string folder = target + '/';
        const auto covers = [&](const Copy& copy) {
          return folder.starts_with(copy.bind.target + '/');
        };
        if (belongs_to_image(target) || launch::in_temporary_folder(folder + 'x') ||
            folder.find("/../") != std::string::npos || std::ranges::any_of(homes_, covers)) {
          continue;
        }
        if (Result<Copy> copy = copy_of(source, {path, target}, true))
          homes_.push_back(std::move(*copy));
      }
    }
  }

  Result<void> change_root() {
    const Result<std::vector<BindMount>> binds = binds_for_root(site_, job_folder_);
    if (!binds) return pass_on(binds);
    for (const BindMount& bind : *binds) {
      Result<Copy> copy = copy_of(open_source(bind.source), bind, true);
      if (!copy) return blame(bind, copy.error(), ErrorKind::Invalid);
      own_.push_back(std::move(*copy));
    }
    if (!site_.launch.sealed_owner) copy_users_folders();
    JobRoot root;
    Result<void> done = root.enter(site_, job_folder_);
    for (const std::vector<Copy>* copies : {&temporary_, &sites_, &own_, &homes_}) {
      for (const Copy& copy : *copies) {
        if (done) done = root.make_way(copy.bind.target, S_ISDIR(copy.status.st_mode));
      }
    }
    if (done) done = root.make_read_only();
    // An image is not the node's fault: else choosing a bad one would drain node after node.
    return done.map_error([](const Error& error) { return Error{error.message}; });
  }

  void copy_working_folder() {
    const JobSpec& spec = *site_.job().spec;
    if (spec.no_shared_files || !launch::in_temporary_folder(spec.directory)) return;
    // It could lead elsewhere in here than on the node, and so onto root's way to Rota's folders.
    if ((spec.directory + "/").find("/../") != std::string::npos) return;
    Result<Copy> copy =
        copy_of(open_as_user(spec.directory), {spec.directory, spec.directory}, true);
    if (copy) working_ = std::move(*copy);
  }

  Result<void> copy_temporary_folders() {
    for (const auto& [name, target] : {std::pair{"tmp", "/tmp"}, {"var-tmp", "/var/tmp"}}) {
      const std::string source = compose("{}/private/{}", job_folder_, name);
      Result<void> made = os::make_directories(source, 0700);
      if (made && ::chmod(source.c_str(), 01777) != 0)
        made = fail_errno("cannot set the mode of " + source);
      Result<Copy> copy =
          made ? copy_of(open_source(source), {source, target}, true) : pass_on(made);
      if (!copy) return blame({source, target}, copy.error(), ErrorKind::System);
      temporary_.push_back(std::move(*copy));
    }
    return {};
  }

  Result<void> cover_temporary_folders() const {
    for (const Copy& copy : temporary_) {
      const Result<void> done = attach_as_root(copy);
      if (!done) return blame(copy.bind, done.error(), ErrorKind::System);
    }
    if (::mount("shm", "/dev/shm", "tmpfs", MS_NOSUID | MS_NODEV, "mode=1777") != 0 &&
        errno != ENOENT) {
      return fail_errno("cannot mount a /dev/shm for the job");
    }
    return {};
  }

  Result<os::Descriptor> open_target_as_user(const Copy& copy) const {
    const Result<os::ActingAs> acting = os::ActingAs::begin(owner_, os::ActingAs::Ids::All);
    if (!acting) return pass_on(acting);
    Result<os::Descriptor> target = open_target(copy);
    if (!target) return fail("{}; choose a target in a folder of yours", target.error().message);
    if (S_ISDIR(status_of(*target).st_mode) != S_ISDIR(copy.status.st_mode)) {
      return fail("one is a folder and the other is not");
    }
    const bool owned = status_of(*target).st_uid == number(owner_.uid);
    const bool in_place = copy.is(*target) && !is_systems(real_path(*target));
    if (is_ordinary(*target) && (owned || in_place)) return target;
    return fail("the target is not yours; choose one in the working folder or in /tmp");
  }

  Result<void> attach_as_user(const Copy& copy) const {
    const Result<os::Descriptor> target = open_target_as_user(copy);
    if (!target) return pass_on(target);
    return os::attach_mounts(copy.mounts, *target);
  }

  const launch::JobSite& site_;
  const User& owner_;
  const std::string& job_folder_;
  std::vector<Copy> sites_;
  std::optional<Copy> working_;
  std::vector<Copy> temporary_;
  std::vector<Copy> own_;
  std::vector<Copy> homes_;
  std::vector<Copy> users_;
};

}  // namespace

Result<void> mount_for_job(const launch::JobSite& site, const std::string& job_folder) {
  ::umask(022);
  return Mounter{site, job_folder}.run();
}

std::string bind_target(const launch::JobSite& site, const BindMount& bind) {
  if (bind.target.starts_with('/')) return bind.target;
  const Job& job = site.job();
  return compose("{}/{}", launch::working_folder(job, site.scratch, job.spec->directory),
                 bind.target);
}

}  // namespace rota::node
