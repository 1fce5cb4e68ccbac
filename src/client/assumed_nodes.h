// A total of GPUs fixes a job's node count before the cluster sees the request. The cluster cannot
// tell that count from one that the user gave, so its refusal may miss the real cure.
#pragma once

#include "client/job_options.h"

namespace rota::client {

// The cluster's `refusal` of `sent`, which finish_spec() made of `request`, with a word on the node
// count if that was assumed.
Error with_assumed_nodes(Error refusal, const JobRequest& request, const Shape& sent);

}  // namespace rota::client
