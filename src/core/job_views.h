// What one job looks like to a client.
#pragma once

#include "core/cluster.h"
#include "model/views.h"

namespace rota::core {

// `job` need not be in the cluster's table. An array's `waiting_tasks` are all of its pending ones.
JobView view_of(const Cluster& cluster, const Job& job, bool with_explanation);
// A task that never became a job: it is unborn still, or was dropped.
JobView view_of_unborn(const Cluster& cluster, const Job& array, std::uint32_t index,
                       bool with_explanation);

// The view of the one job, array or task that `ref` names. Ended ones must have been recalled.
Result<JobView> view_of(const Cluster& cluster, const JobRef& ref);

// Takes out what the site does not let `caller` see.
void redact_for(const Cluster& cluster, const policy::Caller& caller, JobView& view);

// Its state alone, which is cheaper.
std::optional<JobState> state_of(const Cluster& cluster, const JobRef& ref);

}  // namespace rota::core
