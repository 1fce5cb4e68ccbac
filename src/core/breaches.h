// How an admin is told which promises a change would break, or has broken.
#pragma once

#include <string>
#include <vector>

#include "core/cluster.h"

namespace rota::core {

// A line for each of the first few.
std::vector<std::string> describe_breaches(const Cluster& cluster,
                                           const std::vector<plan::Breach>& breaches);
// "WHAT would break 2 promises:", the list, and how to go on.
Failure refuse_breaches(const Cluster& cluster, std::string_view what,
                        const std::vector<plan::Breach>& breaches);
// A time as the cluster's clock shows it, in a form that options take: "2027-01-03T09:00".
std::string cluster_time(const Cluster& cluster, Time time);

}  // namespace rota::core
