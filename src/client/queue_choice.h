// What a client settles with the cluster before it submits a job. A job is in one queue, so the
// choice among -p a,b is made here.
#pragma once

#include "client/connection.h"

namespace rota::client {

// Replaces a list of queues with the one that would start the job first; of equals, the first
// named. Queues that refuse the job are passed over, unless all do or one does not exist. It
// also does check_core_threads(), and adds the features of --prefer unless they delay the job.
Result<void> settle_on_cluster(Connection& cluster, JobSpec& spec);

}  // namespace rota::client
