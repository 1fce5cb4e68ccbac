// Starting the admin's and the user's scripts before and after a job, and wording their failures.
#pragma once

#include <optional>
#include <string>

#include "launch/task_start.h"
#include "node/chore.h"

namespace rota::node {

// As the supervisor's own user, in the node's "/", with the job's variables and no others.
// `outcome` is null before the job.
Result<Chore> start_admin_hook(const launch::JobSite& site, ProcessTree& tree,
                               const std::string& path, const RunOutcome* outcome);

// As the script is started, and with its output files.
Result<launch::StartedTask> start_user_hook(const launch::JobSite& site,
                                            launch::Containment& containment,
                                            const std::string& path, const RunOutcome* outcome);

// "exited with status 3" or the like, or empty for success. No `exit` means that it took too long.
std::string describe_failure(const std::optional<ExitStatus>& exit, Duration timeout);

}  // namespace rota::node
