// What Slurm's sbatch does to every job, and `rota submit` does not.
#pragma once

#include "client/job_options.h"

namespace rota::compat {

// A file called none is /dev/null. $SLURM_UMASK is the job's umask. The SLURM_* variables pass
// whatever --export says, and SLURM_EXPORT_ENV tells the job's steps what it said. ENVIRONMENT and
// TMPDIR are set.
Result<void> follow_sbatch_habits(const client::JobRequest& request,
                                  wire::SubmitRequest& submission);

// Slurm gives a job as many of -N MIN-MAX as it can.
void warn_of_node_range(JobSpec& spec);

}  // namespace rota::compat
