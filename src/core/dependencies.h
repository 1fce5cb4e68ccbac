// Dependencies. A job's `unmet` conditions are struck off as they come true. A job whose dependency
// can no longer be met is cancelled, with a note that says why, so that nobody waits for it.
#pragma once

#include "core/cluster.h"

namespace rota::core {

// The conditions for `unmet` of the job `self`, or why the dependency is refused. Ended jobs that
// the spec names must have been recalled.
Result<std::vector<Condition>> resolve_dependency(const Cluster& cluster, const JobSpec& spec,
                                                  JobId self);

// What one task of `array` must itself wait for.
std::vector<Condition> task_conditions(const Cluster& cluster, const Job& array,
                                       std::uint32_t index);

void watch_dependency(Cluster& cluster, const Job& job);
void unwatch_dependency(Cluster& cluster, const Job& job);
// Queues those who wait for `job` for review.
void wake_dependents(Cluster& cluster, const Job& job);

// Whether a condition holds the job back now.
bool is_blocked(const Cluster& cluster, const Job& job);
// Strikes off what has come true, and says whether the job may go on. May cancel the job.
bool review_dependency(Cluster& cluster, Job& job);

// Completes "It waits ...".
std::string explain_dependency(const Job& job);

}  // namespace rota::core
