// The submitting side of a job without shared files: what travels to the nodes is read here, by
// the user, into the payload. docs/staging.md has the rules.
#pragma once

#include "model/job_spec.h"

namespace rota::client {

// For a finished spec, and a payload that has its script. Naming files to stage implies
// `no_shared_files`; for any other job this does nothing. A second call starts afresh.
Result<void> stage_files(JobSpec& spec, Payload& payload);

}  // namespace rota::client
