// The variables that steer programs to a job's devices.
//
// The fence is the job's, so a task that is steered to one device can still open the job's others,
// as a direct exchange between two GPUs needs.
#pragma once

#include "launch/job_variables.h"

namespace rota::launch {

// For all of the job's devices on this node.
Environment device_variables(const JobSite& site);
// For some of them, by their places in NodeShare::gpu_indices.
Environment device_variables(const JobSite& site, const std::vector<std::uint32_t>& places);

// Deals a job's devices on one node out to its tasks: each gets those that the fewest others have.
class DeviceDealer {
 public:
  // The task has them while a copy of this lives.
  using Hand = std::shared_ptr<const std::vector<std::uint32_t>>;

  // Null if the task is not to be steered.
  Hand deal(const JobSite& site, const Start& order);

 private:
  std::vector<std::weak_ptr<Hand::element_type>> hands_;
};

}  // namespace rota::launch
