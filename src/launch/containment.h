// Containment: the fence around a job's processes on one node, as those who start them see it.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "model/result.h"

namespace rota::launch {

class Containment {
 public:
  virtual ~Containment() = default;
  // As fork(). The child leads a process group of its own, and will be ended with the job.
  virtual Result<pid_t> fork_inside() = 0;
  // The child's first act, which puts it under the job's limits and into its view of the files.
  virtual Result<void> enter() = 0;
  // Set if the two calls above would do no more than give the child a process group and this limit
  // on file locks, or none for 0.
  virtual std::optional<std::uint64_t> bare_mark() const { return std::nullopt; }
  // Reaches the groups that `leaders` lead or once led, and the descendants of their members.
  virtual void signal_groups(const std::vector<pid_t>& leaders, int signal) = 0;
  // The job's CPUs here, as the kernel numbers them. Empty if the job is not bound.
  virtual std::vector<std::uint32_t> cpus() const { return {}; }
};

}  // namespace rota::launch
