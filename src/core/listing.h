// Listings of jobs.
#pragma once

#include <vector>

#include "core/cluster.h"
#include "model/views.h"

namespace rota::core {

// The part of a listing that is in memory: jobs that have not ended. Refreshes forecasts first.
std::vector<JobView> list_live(Cluster& cluster, const JobQuery& query, UserId caller, Time now);

// Adds the ended jobs from a store that holds exactly the changes up to list_live().
void add_ended(const Cluster& cluster, const JobQuery& query, const std::vector<Job>& ended,
               std::vector<JobView>& views);

}  // namespace rota::core
