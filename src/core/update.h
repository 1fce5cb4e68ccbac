// A change to a job's spec. A waiting job keeps its promise if the new request can; a running job
// can change only its name, comment and time limit.
#pragma once

#include "core/cluster.h"
#include "core/submit.h"
#include "policy/rights.h"

namespace rota::core {

// Event. Ended jobs that a new dependency names must have been recalled. With `force` an admin
// passes over the site's limits, and breaks the promises that stand in the way of more time.
Result<Receipt> on_update(Cluster& cluster, const policy::Caller& caller, const JobRef& ref,
                          JobSpec spec, Time now, bool force = false);

}  // namespace rota::core
