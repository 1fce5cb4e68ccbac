// The figures by which a replay is judged.
#pragma once

#include <optional>
#include <vector>

#include "sim/replay.h"

namespace rota::sim {

using Seconds = std::chrono::duration<double>;

struct Metrics {
  std::size_t jobs = 0;  // Those that ran. The other figures are of these alone.
  std::size_t cut_short = 0;
  Seconds mean_wait{};
  Seconds max_wait{};
  // Of max(1, (wait + run time) / max(run time, 10 s)).
  double mean_bounded_slowdown = 0;
  // Nodes times run time, over what the machine offers from the first submission to the last end.
  // Time-shared jobs count in full, so they can take it past 1.
  double utilization = 0;
  std::size_t promised_at_submit = 0;
  std::optional<Seconds> mean_promised_wait;  // Empty if no job got a promise.
  std::size_t broken_promises = 0;
};

// `jobs` is not empty, and `replayed` is what replay() made of it.
Metrics measure(const std::vector<TraceJob>& jobs, const std::vector<ReplayedJob>& replayed,
                std::int64_t capacity);

// Jobs that did not run, for one reason.
struct RefusalCount {
  std::size_t jobs = 0;
  std::size_t first = 0;  // Its place in the trace.
};
// The commonest first.
std::vector<RefusalCount> count_refusals(const Replayed& replayed);

}  // namespace rota::sim
