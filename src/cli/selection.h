// How commands name the jobs that they are about, and which views become rows of a listing.
#pragma once

#include <string>
#include <vector>

#include "client/connection.h"
#include "client/option_parser.h"

namespace rota::cli {

// Each word is a job, or several between commas: 12 13,14 15_[1,3].
Result<std::vector<JobRef>> parse_job_refs(const std::vector<std::string>& words);
// The same, for a command that needs at least one job; or exactly one.
Result<std::vector<JobRef>> required_jobs(const client::Command& command,
                                          const std::vector<std::string>& words);
Result<JobRef> required_job(const client::Command& command, const std::vector<std::string>& words);
// With a ref of its own for each task.
std::vector<JobRef> one_by_one(const std::vector<JobRef>& refs);
JobRef task_ref(JobId array, std::uint32_t index);

client::Option json_option(bool& json);
// `own`, followed by --user, --me, --name, --partition, --project and --state.
std::vector<client::Option> with_filter_options(std::vector<client::Option> own, JobFilter& filter);
bool selects_by_attribute(const JobFilter& filter);

// The row for an array itself stands for its waiting tasks, so it is pending whatever the others
// do.
JobState row_state(const JobView& view);
bool is_queue_row(const JobView& view, const JobFilter& filter);

// A view, with its explanation, for each job and task that `refs` name.
Result<std::vector<JobView>> find_jobs(const std::vector<JobRef>& refs);
// The refusal of what needs more than a redacted `view` holds. `action` completes "... can".
Error belongs_to_another(const JobView& view, std::string_view action);
// Reports each of `refs` that names no job. False if there was one.
bool report_unknown(client::Connection& cluster, const std::vector<JobRef>& refs);

}  // namespace rota::cli
