// What a project's credit does to its jobs.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/cluster.h"

namespace rota::core {

// Replans the waiting jobs of projects whose credit has changed. Promises stay.
void follow_credit(Cluster& cluster, const std::set<std::string>& projects);
// These two take jobs that hold nodes. The second leaves alone those that it has dealt with.
void warn_of_soft_quota(Cluster& cluster, const std::vector<JobId>& jobs);
void end_for_hard_quota(Cluster& cluster, const std::vector<JobId>& jobs);

}  // namespace rota::core
