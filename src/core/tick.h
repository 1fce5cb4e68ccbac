// The events that time brings.
#pragma once

#include "core/cluster.h"

namespace rota::core {

// When on_tick() next has work. It may lie in the past.
Time next_deadline(const Cluster& cluster);
// Event: runs the planner's pass, starts what is due, and gives up on silent nodes.
void on_tick(Cluster& cluster, Time now);

// Whether on_idle() has work.
bool has_idle_work(const Cluster& cluster);
// Event: a small piece of work that improves the plan but is never needed.
void on_idle(Cluster& cluster, Time now);

}  // namespace rota::core
