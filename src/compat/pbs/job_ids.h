// From PBS's job ids to Rota's and back. The server in an id is the cluster's name.
#pragma once

#include <string>
#include <string_view>

#include "model/job.h"
#include "model/job_ref.h"

namespace rota::compat {

// 7, 7.server, 7.server@server, 7[], 7[3].server, 7[1-4]. An id of another server fails as
// NotFound, so that it never selects the job that has its number here.
Result<JobRef> parse_pbs_id(std::string_view text, std::string_view server);

// 7.server, 7[].server for an array, 7[3].server for a task.
std::string pbs_id(const Job& job, std::string_view server);
// 7.server, 7[3].server, 7[1-4].server.
std::string pbs_id(const JobRef& job, std::string_view server);

}  // namespace rota::compat
