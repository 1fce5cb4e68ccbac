// Changing a job's spec with the options that made it.
#pragma once

#include <string_view>

#include "client/job_options.h"

namespace rota::cli {

// A request for the options to write to. `current` must outlive it.
client::JobRequest begin_edit(const JobSpec& current);
// The spec to send. The options' warnings are reported in the name of `program`.
Result<JobSpec> finish_edit(const client::JobRequest& request, std::string_view program = "rota");

}  // namespace rota::cli
