// The variables that stand for options of srun and salloc. The command line wins over them.
#pragma once

#include "client/job_options.h"

namespace rota::compat {

// Those that only describe the enclosing job are left alone, since a step has that from the job.
Result<void> apply_srun_variables(const client::Command& command, client::JobRequest& request);
Result<void> apply_salloc_variables(const client::Command& command, client::JobRequest& request);

}  // namespace rota::compat
