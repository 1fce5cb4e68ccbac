#include "node/fence.h"

#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "node/cgroup_files.h"
#include "os/mounts.h"
#include "os/processes.h"

namespace rota::node {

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
  return enter_mounts();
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
                 .cpus = plan_.cpus,
                 .variables = launch::script_variables(site)};
  for (const CgroupFolder& folder : plan_.cgroups) entry.cgroups.push_back(folder.path);
  if (struct stat status{}; mounts_ && ::fstat(mounts_.get(), &status) == 0) {
    entry.mounts = compose("/proc/{}/fd/{}", ::getpid(), mounts_.get());
    entry.mounts_inode = status.st_ino;
  }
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
  return cgroup_.remove();
}

Result<void> take_shelter(const std::vector<std::string>& cgroups) {
  for (const std::string& folder : cgroups) {
    if (Result<void> moved = write_setting(folder, "cgroup.procs", "0"); !moved) return moved;
  }
  return {};
}

}  // namespace rota::node
