#include "node/fence.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "node/cgroup_files.h"
#include "node/root/seal.h"
#include "os/files.h"
#include "os/mounts.h"
#include "os/processes.h"

namespace rota::node {
namespace {

NamespaceLink link_to(const os::Descriptor& held) {
  struct stat status {};
  if (!held || ::fstat(held.get(), &status) != 0) return {};
  return {compose("/proc/{}/fd/{}", ::getpid(), held.get()), status.st_ino};
}

}  // namespace

Result<pid_t> Fence::fork_inside() {
  if (cgroup_.birthplace() >= 0) {
    born_inside_ = true;
    if (Result<pid_t> child = tree_.fork_member(cgroup_.birthplace())) return child;
  }
  born_inside_ = false;
  return tree_.fork_member();
}

Result<void> Fence::enter() {
  if (!born_inside_) {
    if (Result<void> entered = cgroup_.enter(); !entered) return entered;
  }
  bind_to_cpus(plan_.cpus);
  if (plan_.open_to_logins) shed_daemon_settings();
  if (ipc_ && ::setns(ipc_.get(), CLONE_NEWIPC) != 0) {
    return fail_errno("cannot enter the job's IPC namespace");
  }
  if (Result<void> entered = enter_mounts(); !entered || !plan_.sealed) return entered;
  return seal_process();
}

void Fence::signal_groups(const std::vector<pid_t>& leaders, int signal) {
  ProcessTree::signal_groups(leaders, signal);
}

Result<void> Fence::make_mounts() {
  Result<os::Descriptor> mounts = os::new_mount_namespace();
  if (!mounts) return pass_on(mounts);
  mounts_ = std::move(*mounts);
  return {};
}

Result<void> Fence::make_ipc() {
  const std::string own = "/proc/self/ns/ipc";
  const Result<os::Descriptor> before = os::open_file(own, O_RDONLY);
  // The kernel may have no such namespaces, and a container's root no way back to this one.
  if (!before || ::setns(before->get(), CLONE_NEWIPC) != 0) return {};
  if (::unshare(CLONE_NEWIPC) != 0) return fail_errno("cannot make an IPC namespace");
  Result<os::Descriptor> made = os::open_file(own, O_RDONLY);
  ROTA_ASSERT(::setns(before->get(), CLONE_NEWIPC) == 0);
  if (!made) return pass_on(made);
  ipc_ = std::move(*made);
  return {};
}

Result<void> Fence::enter_mounts() const {
  if (!mounts_ || ::setns(mounts_.get(), CLONE_NEWNS) == 0) return {};
  return fail_errno("cannot enter the job's mounts");
}

Result<void> Fence::open_entry(const launch::JobSite& site, const std::string& path) {
  if (!plan_.open_to_logins) return {};
  JobEntry entry{.path = path,
                 .job = number(site.job().id),
                 .owner = number(site.job().owner.uid),
                 .mark = number(mark_),
                 .mounts = link_to(mounts_),
                 .ipc = link_to(ipc_),
                 .cpus = plan_.cpus,
                 .variables = launch::script_variables(site)};
  for (const CgroupFolder& folder : plan_.cgroups) entry.cgroups.push_back(folder.path);
  Result<OpenEntry> opened = OpenEntry::open(entry);
  if (!opened) return pass_on(opened);
  entry_ = std::move(*opened);
  return {};
}

void Fence::close_entry() {
  if (!entry_) return;
  visits_ = entry_->close();
  entry_.reset();
  if (cgroup_.exists()) return;
  // These are about to be killed, and will not report what they used.
  for (const pid_t guest : guests()) {
    const os::ProcessStatus status = os::process_status(guest).value_or(os::ProcessStatus{});
    visits_.user_milliseconds += status.user_cpu.count();
    visits_.system_milliseconds += status.system_cpu.count();
  }
}

std::vector<pid_t> Fence::guests() const {
  if (!visits_.any) return {};
  std::vector<pid_t> found = cgroup_.exists() ? cgroup_.members() : marked_processes(mark_);
  std::vector<pid_t> own = ProcessTree::members();
  std::sort(own.begin(), own.end());
  std::erase_if(
      found, [&own](pid_t process) { return std::binary_search(own.begin(), own.end(), process); });
  return found;
}

void Fence::terminate_all() {
  tree_.terminate(ProcessTree::members());
  tree_.terminate(guests());
}

void Fence::kill_all() {
  cgroup_.kill_members();
  ProcessTree::signal_all(SIGKILL);
  if (cgroup_.exists()) return;
  for (const pid_t guest : os::with_descendants(guests())) ::kill(guest, SIGKILL);
}

Usage Fence::usage() const {
  Usage usage = tree_.usage();
  usage.user_cpu += Duration{visits_.user_milliseconds};
  usage.system_cpu += Duration{visits_.system_milliseconds};
  usage.peak_memory_kib = std::max(usage.peak_memory_kib, visits_.peak_memory_kib);
  cgroup_.account(usage);
  return usage;
}

bool Fence::take_down() {
  mounts_.reset();
  ipc_.reset();
  return cgroup_.remove();
}

Result<void> take_shelter(const std::vector<std::string>& cgroups) {
  for (const std::string& folder : cgroups) {
    if (Result<void> moved = write_setting(folder, "cgroup.procs", "0"); !moved) return moved;
  }
  return {};
}

}  // namespace rota::node
