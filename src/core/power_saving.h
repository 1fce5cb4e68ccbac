// Power saving. A sleeping node's absence always reaches more than the boot time ahead, so every
// promise allows for the boot. It grows a step at a time, and only while no waiting job wants the
// node in that step. Otherwise the node is switched on.
#pragma once

#include <string>
#include <vector>

#include "core/cluster.h"

namespace rota::core {

// When a sleeping node must be given another step, or be woken.
Time next_extension(const Absence& absence);
void review_sleepers(Cluster& cluster);
// Those of `switchable` that have been idle for long enough, and that the plan can spare.
void put_to_sleep(Cluster& cluster, const std::vector<std::string>& switchable);

}  // namespace rota::core
