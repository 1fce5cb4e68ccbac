#include "sim/metrics.h"

#include <algorithm>

namespace rota::sim {
namespace {

// Without a bound, the shortest jobs would decide the mean slowdown.
constexpr Seconds kSlowdownBound{10};

}  // namespace

Metrics measure(const std::vector<TraceJob>& jobs, const std::vector<ReplayedJob>& replayed,
                const Machine& machine) {
  ROTA_ASSERT(!jobs.empty() && jobs.size() == replayed.size());
  Metrics metrics;
  Seconds waits{};
  Seconds promised_waits{};
  Seconds work{};
  double slowdowns = 0;
  double promises = 0;
  Time last_end = jobs.front().submit;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const TraceJob& job = jobs[i];
    const ReplayedJob& outcome = replayed[i];
    const Seconds wait = outcome.start - job.submit;
    const Seconds runtime = job.runtime;
    waits += wait;
    metrics.max_wait = std::max(metrics.max_wait, wait);
    slowdowns += std::max(1.0, (wait + runtime) / std::max(runtime, kSlowdownBound));
    work += runtime * job.nodes;
    last_end = std::max(last_end, outcome.start + job.runtime);
    if (!outcome.promised) continue;
    ++promises;
    promised_waits += *outcome.promised - job.submit;
    if (outcome.promised_at == job.submit) ++metrics.promised_at_submit;
    if (outcome.start > *outcome.promised) ++metrics.broken_promises;
  }
  const auto count = static_cast<double>(jobs.size());
  metrics.mean_wait = waits / count;
  metrics.mean_bounded_slowdown = slowdowns / count;
  metrics.utilization = work / (Seconds{last_end - jobs.front().submit} * machine.nodes);
  if (promises > 0) metrics.mean_promised_wait = promised_waits / promises;
  return metrics;
}

}  // namespace rota::sim
