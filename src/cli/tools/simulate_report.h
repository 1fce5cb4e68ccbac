// What `rota simulate` prints.
#pragma once

#include <vector>

#include "sim/metrics.h"
#include "sim/trace.h"

namespace rota::cli {

struct PolicyResult {
  Policy policy{};
  sim::Metrics metrics;
};

// A column for each policy.
void print_comparison(const sim::Trace& trace, const std::vector<PolicyResult>& results);

// Job by job, so that no more than a line of it is ever in memory.
void print_replay_json(const sim::Trace& trace, const PolicyResult& result,
                       const std::vector<sim::ReplayedJob>& replayed);

}  // namespace rota::cli
