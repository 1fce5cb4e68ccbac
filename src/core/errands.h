// The controller switches no machine. The head's daemon asks for errands, about once a second, and
// reports how they went. What is to do follows from the nodes' records, so either side may restart.
//
// Nodes go to sleep, and turns of a rollout are planned, only in this event: without the daemon no
// node is kept from jobs for nothing.
#pragma once

#include <vector>

#include "core/cluster.h"
#include "model/rollout.h"

namespace rota::core {

// Event.
Result<ErrandList> on_errands(Cluster& cluster, const policy::Caller& caller,
                              const ErrandsRequest& request, Time now);

}  // namespace rota::core
