// Slurm's options about the threads of a core: --hint, --threads-per-core and --ntasks-per-core.
//
// A CPU is a hardware thread. So where a core has one thread they ask for what Rota does anyway.
// Elsewhere only a job that has whole nodes, or a step, can leave threads idle.
#pragma once

#include <vector>

#include "client/connection.h"
#include "client/option_parser.h"
#include "model/job_spec.h"

namespace rota::client {

// `spec` must outlive the table.
void add_thread_options(std::vector<Option>& table, JobSpec& spec);

// Refuses a new job if a node that it may get could not honour them. It asks the cluster only if
// one of them was given.
Result<void> check_core_threads(Connection& cluster, const JobSpec& spec);

// Whether a step's tasks are to use one thread of each core. Its own options beat the job's.
bool step_leaves_threads_idle(const JobSpec& step, const JobSpec& job);

}  // namespace rota::client
