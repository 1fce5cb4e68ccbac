// Limits on how much runs, and how many jobs wait, at once. Those on running jobs are counters in
// the calendar, so that promises allow for them.
#pragma once

#include <optional>
#include <string>

#include "core/cluster.h"
#include "model/views.h"

namespace rota::core {

enum class Measure : std::uint8_t { Jobs, Nodes, Devices };

struct LimitCounter {
  std::string name;  // "%", and then how `rota why` names the limit: "%max_running of ...".
  std::int32_t capacity = 0;
  Measure measure = Measure::Jobs;
  WaitReason reason{};
};

void demand_limits(const Settings& settings, const Job& job, plan::Demand& demand);
// Tells the planner of the counters that the job will use.
void open_limits(Cluster& cluster, const Job& job);
// Before a reload opens them again. Those that no job uses then limit nothing.
void lift_limits(Cluster& cluster);
std::optional<LimitCounter> find_limit(const Settings& settings, const Job& job,
                                       const std::string& name);

// Adds a job to the counts of waiting ones, by its state, or with -1 takes it out.
void count_waiting(Cluster& cluster, const Job& job, int sign);
// Whether `tasks` more jobs like this one may wait. `moved` says that they wait already, elsewhere.
Result<void> check_waiting(const Cluster& cluster, const Job& job, std::int64_t tasks,
                           bool moved = false);

}  // namespace rota::core
