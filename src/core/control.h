// Cancel, hold, release, requeue, signal and preempt.
#pragma once

#include <vector>

#include "core/cluster.h"
#include "model/control.h"
#include "policy/rights.h"

namespace rota::core {

// A request may name so many tasks of an array one by one. Cancelling has no such limit.
inline constexpr std::uint64_t kMaxNamedTasks = 10'000;

// For so long after its end, a job's script and environment are kept and it can be requeued.
inline constexpr std::chrono::days kPayloadLifetime{7};

// Event. Ended jobs that the refs name, and their arrays, must have been recalled.
Result<std::vector<ControlResult>> on_control(Cluster& cluster, const policy::Caller& caller,
                                              const Control& control, Time now);

// Event: the client of an interactive job went away before the job did.
void on_client_gone(Cluster& cluster, const policy::Caller& caller, JobId job, Time now);

Failure no_such_job(const JobRef& ref);

}  // namespace rota::core
