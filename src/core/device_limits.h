// The devices of jobs: how many a job has in all, and the rules that bound that. A bound on several
// jobs together is a counter in the calendar, so it breaks no promise.
#pragma once

#include "core/cluster.h"

namespace rota::core {

// Chooses the number of nodes where the number of devices hangs on it. Comes before the shape is
// checked for feasibility.
Result<void> settle_devices(const Cluster& cluster, Shape& shape, Mebibytes memory_per_cpu,
                            std::vector<std::string>& remarks);
// Whether the job's owner may have its devices, and nodes with their kind could run it.
Result<void> check_devices(const Cluster& cluster, const Job& job);

// For plan_request().
void demand_devices(const Settings& settings, const Job& job, plan::Demand& demand);
// Before a job's request first goes to the planner.
void open_device_counters(Cluster& cluster, const Job& job);
// After a reload, with the settings as they were.
void renew_device_counters(Cluster& cluster, const Settings& before);
bool is_device_counter(const std::string& name);

// A job on whole nodes gets all of their devices, unless rules say who may have those.
void withhold_devices(const Cluster& cluster, Job& job);

}  // namespace rota::core
