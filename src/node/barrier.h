// The barrier at which a job's first node waits until the others have prepared for the job.
//
// It asks each of them through a tunnel, as the job's owner, so the controller takes no part. Only
// jobs whose preparation can be slow have one: those with a before_job hook or in compatibility
// mode.
#pragma once

#include "node/supervisor_loop.h"

namespace rota::node {

// Succeeds also if the job is stopped meanwhile. A node that fails tells the controller why, so
// this then waits to be stopped before it gives its own, poorer, reason.
Result<void> await_other_nodes(const launch::JobSite& site, ProcessTree& tree,
                               SupervisorLoop& loop);

}  // namespace rota::node
