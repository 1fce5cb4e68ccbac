// Where `rota run` goes: into a job that exists, or to the cluster that starts a new one first.
#pragma once

#include <functional>

#include "cli/run_options.h"
#include "cli/run_wording.h"

namespace rota::cli {

// In a job it is, unless --cluster leaves out the job's own cluster.
Result<bool> is_step_of_a_job(const RunOptions& options);

// Settles on a cluster, and puts the user's defaults for it beneath `options.job`. `describe` gives
// the spec that `options.job` then stands for.
Result<void> place_new_job(RunOptions& options, const RunWording& wording,
                           const std::function<Result<JobSpec>()>& describe);

}  // namespace rota::cli
