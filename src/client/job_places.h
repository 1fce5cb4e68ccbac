// The folders and files that a job names, as the submitting host sees them.
#pragma once

#include "client/job_options.h"

namespace rota::client {

// Makes the paths in `spec` absolute, fills in where it was submitted, and refuses the paths that
// would make the job fail.
Result<void> settle_places(const JobRequest& request, JobSpec& spec);

}  // namespace rota::client
