// -p a,b: a job is in one queue, so the choice is made as it is submitted.
#pragma once

#include "client/connection.h"

namespace rota::client {

// Replaces a list of queues with the one that would start the job first; of equals, the first
// named. Queues that refuse the job are passed over, unless all do or one does not exist.
Result<void> choose_queue(Connection& cluster, JobSpec& spec);

}  // namespace rota::client
