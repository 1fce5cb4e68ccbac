// PBS may put several chunks of a `select` on one node, but Rota has no unit between a task and a
// node. So each chunk takes a node, unless the cluster could never run the job that way.
#pragma once

#include "client/connection.h"
#include "model/job_spec.h"

namespace rota::compat {

// `spec` has a node for each chunk. If the cluster refuses that, each node gets the fewest whole
// chunks that it accepts. If there is no such number, `spec` stays, to be refused as it was typed.
void fold_chunks_to_fit(client::Connection& cluster, JobSpec& spec);

}  // namespace rota::compat
