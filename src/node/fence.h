// Fence: all that holds one run's processes on this node, as its supervisor sees it: the process
// tree, and whichever of cgroups, CPU binding and namespaces the plan has.
//
// The supervisor itself stays outside, and holds the namespaces by descriptors. So it keeps nothing
// of a run once the fence is gone, and the mounts end with the run's last process.
//
// The processes are the supervisor's descendants, and guests: logins that came in by the entry.
#pragma once

#include "launch/containment.h"
#include "launch/job_variables.h"
#include "node/job_cgroup.h"
#include "node/job_entry.h"
#include "node/process_tree.h"

namespace rota::node {

class Fence final : public launch::Containment {
 public:
  Fence(const FencePlan& plan, ProcessMark mark, Resources limits)
      : plan_(plan), mark_(mark), tree_(mark), cgroup_(plan, limits) {}

  Result<pid_t> fork_inside() override;
  Result<void> enter() override;
  std::optional<std::uint64_t> bare_mark() const override {
    const bool bare = !plan_.open_to_logins && !plan_.sealed && plan_.cpus.empty() &&
                      !cgroup_.exists() && !mounts_ && !ipc_;
    return bare ? std::optional{number(mark_)} : std::nullopt;
  }
  void signal_groups(const std::vector<pid_t>& leaders, int signal) override;
  std::vector<std::uint32_t> cpus() const override { return plan_.cpus; }

  ProcessTree& tree() { return tree_; }
  JobCgroup& cgroup() { return cgroup_; }
  Result<void> make_mounts();
  // So that System V shared memory, semaphores and queues end with the run.
  Result<void> make_ipc();
  // For a child that is to see what the job sees, but is free of its limits.
  Result<void> enter_mounts() const;

  Result<void> open_entry(const launch::JobSite& site, const std::string& path);
  void close_entry();
  // No signal tells of their end, so the caller must ask again.
  bool has_guests() const { return !guests().empty(); }

  // TERM and CONT, once for each process.
  void terminate_all();
  // One round of KILL for every process.
  void kill_all();
  Usage usage() const;
  // Whether the cgroups and mounts are gone.
  bool take_down();

 private:
  std::vector<pid_t> guests() const;

  const FencePlan& plan_;
  ProcessMark mark_;
  ProcessTree tree_;
  JobCgroup cgroup_;
  os::Descriptor mounts_;
  os::Descriptor ipc_;
  std::optional<OpenEntry> entry_;
  OpenEntry::Visits visits_;
  bool born_inside_ = false;  // In a child: it is in the cgroup already.
};

// Moves this process out of the agent's systemd unit.
Result<void> take_shelter(const std::vector<std::string>& cgroups);

}  // namespace rota::node
