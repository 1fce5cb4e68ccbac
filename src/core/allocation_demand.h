// What the waiting jobs need of a cluster that asks for allocations.
#pragma once

#include <string>
#include <vector>

#include "core/allocations.h"

namespace rota::core {

struct QueueDemand {
  std::uint32_t allocations = 0;  // That the jobs which could start now would fill.
  // A promise may rest on an idle allocation that lasts until then: that of a job which waits for
  // more nodes, or for a begin time that is near.
  Time promised_until = kNever + Duration{1};
};

// Looks at a bounded number of eligible jobs. A begin time after `horizon` is not near.
QueueDemand measure_demand(const Cluster& cluster, Time horizon);

// Without what no allocation can be asked for: features, names of nodes and licences.
Shape size_alone(Shape shape);
// Saturates, since an offer may hold the greatest values.
Resources total_of(const std::vector<Resources>& nodes);
// "2 nodes with 16 CPUs".
std::string describe_offer(const Borrowing& borrowing);
// Completes "It waits for NEED".
std::string explain_allocation_wait(const Cluster& cluster, const Job& job);

}  // namespace rota::core
