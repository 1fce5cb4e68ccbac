// The devices of jobs: how many a job has in all, and the rules that bound that. A bound on several
// jobs together is a counter in the calendar, so it breaks no promise.
#pragma once

#include "core/limits.h"

namespace rota::core {

// Chooses the number of nodes where the number of devices hangs on it. Comes before the shape is
// checked for feasibility.
Result<void> settle_devices(const Cluster& cluster, Shape& shape, Mebibytes memory_per_cpu,
                            std::vector<std::string>& remarks);
// Whether the job's owner may have its devices, and nodes with their kind could run it.
Result<void> check_devices(const Cluster& cluster, const Job& job);

// For plan_request().
void require_device_kind(const Settings& settings, const Shape& shape, plan::Demand& demand);
std::vector<LimitCounter> device_counters(const Settings& settings, const Job& job);
std::int64_t most_devices(const plan::Demand& demand);

// A job on whole nodes gets all of their devices, unless rules say who may have those.
void withhold_devices(const Cluster& cluster, Job& job);

}  // namespace rota::core
