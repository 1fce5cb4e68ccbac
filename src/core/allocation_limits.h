// Time limits where allocations end.
//
// A default limit is at most half of what an allocation offers: with all of it, a job could start
// only in the first instant. Where no other allocation will come, that default is halved again as
// the end nears, so that the rest of the time is used.
#pragma once

#include <optional>
#include <string>

#include "core/cluster.h"

namespace rota::core {

// Refuses a limit that no allocation allows, and fills in a default where the queue's is too long.
// Returns the remark on that. `job` has its earlier spec, if this is an update.
Result<std::optional<std::string>> fit_limit(const Cluster& cluster, JobSpec& spec, const Job& job);

// Shortens the default limits that no longer fit.
void refit_limits(Cluster& cluster);

}  // namespace rota::core
