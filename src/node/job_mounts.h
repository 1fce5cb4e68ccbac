// What a job's mount namespace holds: private temporary folders, the site's binds and the user's.
//
// Whatever the user named is opened as the user and mounted by descriptor. A user's bind lands only
// on what that user owns, and could have filled anyway, so it deceives no setuid program.
#pragma once

#include <string>

#include "launch/job_variables.h"

namespace rota::node {

// For a short-lived child of the supervisor that is inside the namespace: a file system may hang.
// `job_folder` is FencePlan::folder. An error of the kind Invalid is the user's, any other the
// node's.
Result<void> mount_for_job(const launch::JobSite& site, const std::string& job_folder);

// Where a bind goes, as an absolute path.
std::string bind_target(const launch::JobSite& site, const BindMount& bind);

}  // namespace rota::node
