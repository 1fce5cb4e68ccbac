// Changing a job's spec with the options that made it.
#pragma once

#include <string_view>

#include "client/connection.h"
#include "client/job_options.h"

namespace rota::cli {

// A request for the options to write to. `current` must outlive it.
client::JobRequest begin_edit(const JobSpec& current);
// The spec to send. The options' warnings are reported in the name of `program`.
Result<JobSpec> finish_edit(const client::JobRequest& request, std::string_view program = "rota");

// The waiting tasks that were updated apart from `array`; none if that is no array. The controller
// gives them what changes in the array, but cannot see an option that repeats the array's value.
// So a command lists them before it changes the array, and then applies its options to each.
Result<std::vector<Job>> tasks_apart(client::Connection& cluster, const Job& array);

}  // namespace rota::cli
