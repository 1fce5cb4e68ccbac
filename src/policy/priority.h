// A job's priority: the sum of terms, in points.
#pragma once

#include <vector>

#include "model/views.h"
#include "policy/people.h"

namespace rota::policy {

// `fifo` and `easy` keep to the order of arrival, but for a job's own priority and urgent queues.
inline bool weighs_site_terms(const Settings& settings) {
  return settings.planner.policy == Policy::Promise || settings.planner.policy == Policy::Priority;
}

// All but age and fair share, which change as the job waits. Those that are 0 are left out. `size`
// is the part of the cluster that the job asks for.
std::vector<PriorityTerm> standing_terms(const Settings& settings, const Job& job, double size);
// `usage` is a user's part of all recent usage, among `users` who have any.
std::int64_t fair_share_points(const Settings& settings, double usage, std::size_t users);

}  // namespace rota::policy
