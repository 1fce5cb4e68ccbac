// A site with every kind of rule, random requests under it, and checks of a started job that use
// nothing but arithmetic. Its weekly hours are parts of every hour, so that trials meet many edges.
#pragma once

#include "core/dice.h"
#include "core/test_cluster.h"

namespace rota::core {

void add_random_rules(Dice& dice, Settings& settings);
void add_random_wishes(Dice& dice, const TestCluster& cluster, JobSpec& spec);
ReservationOrder random_order(Dice& dice, Time now, std::uint32_t nodes);

void check_rules_at_start(const TestCluster& cluster, const Job& job);
void check_running_limits(const std::vector<const Job*>& running);

}  // namespace rota::core
