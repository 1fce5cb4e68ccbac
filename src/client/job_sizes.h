// From the counts that options give to the shape that the planner takes.
#pragma once

#include "client/job_options.h"

namespace rota::client {

// Fills in the nodes, tasks, CPUs, GPUs and memory that follow from `request`, or refuses counts
// that cannot all hold.
Result<void> settle_sizes(const JobRequest& request, JobSpec& spec);

}  // namespace rota::client
