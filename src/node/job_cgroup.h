// JobCgroup: the cgroups of one run, on v1 or v2: its limits, and the kernel's account of it.
// With a plan that has no cgroups, every call does nothing.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/job.h"
#include "node/fence_plan.h"
#include "os/poll_set.h"

namespace rota::node {

class JobCgroup {
 public:
  JobCgroup(const FencePlan& plan, Resources limits) : plan_(plan), limits_(limits) {}

  Result<void> create();
  bool exists() const { return !plan_.cgroups.empty(); }
  bool bars_devices() const { return bars_devices_; }

  // For clone3(), or -1.
  int birthplace() const { return birthplace_.get(); }
  // For a process with one thread that was born elsewhere.
  Result<void> enter() const;
  std::vector<pid_t> members() const;
  void kill_members();
  // Lets processes start again after kill_members().
  void revive() const;
  bool remove();

  // Ends the wait when the kernel may have killed a process for want of memory.
  void watch(os::PollSet& events);
  bool alarmed() const { return alarmed_; }
  bool out_of_memory();
  // Replaces the figures that the kernel has kept.
  void account(Usage& usage) const;

 private:
  const CgroupFolder* holder_of(std::string_view controller) const;
  Result<void> limit_memory(const CgroupFolder& folder);
  Result<void> limit(const CgroupFolder& folder);
  void account_cpu(Usage& usage) const;

  const FencePlan& plan_;
  Resources limits_;
  os::Descriptor birthplace_;
  os::Descriptor alarm_;
  std::optional<os::Instant> second_look_;
  bool alarmed_ = false;
  bool bars_devices_ = false;
};

}  // namespace rota::node
