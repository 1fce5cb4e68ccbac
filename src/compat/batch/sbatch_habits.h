// What Slurm's sbatch does to every job, and `rota submit` does not.
#pragma once

#include "client/job_options.h"

namespace rota::compat {

// A file called none is /dev/null. $SLURM_UMASK is the job's umask. The SLURM_* variables pass
// whatever --export says, and SLURM_EXPORT_ENV tells the job's steps what it said. TMPDIR is set.
Result<void> follow_sbatch_habits(const client::JobRequest& request,
                                  wire::SubmitRequest& submission);

}  // namespace rota::compat
