// What the planner is told of a job: its request, and all that the site's rules add to it.
#pragma once

#include <string>
#include <vector>

#include "core/cluster.h"
#include "model/views.h"

namespace rota::core {

// The planner's priorities are so many to a point, so that age counts from the first seconds.
inline constexpr std::int64_t kPriorityScale = 1000;

plan::Request plan_request(const Cluster& cluster, const Job& job);
// Only what decides which nodes can run it.
plan::Demand demand_for_nodes(const Cluster& cluster, const JobSpec& spec,
                              Mebibytes memory_per_cpu);
// Of a waiting job, as they are now.
std::vector<PriorityTerm> priority_terms(const Cluster& cluster, const Job& job);
// "the queue night runs jobs only on Mon-Fri 20:00-24:00", for a job whose terms have hours.
std::string describe_hours(const Settings& settings, const Job& job);

}  // namespace rota::core
