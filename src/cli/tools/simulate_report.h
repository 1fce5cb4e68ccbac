// What `rota simulate` prints.
#pragma once

#include <vector>

#include "sim/metrics.h"
#include "sim/trace.h"

namespace rota::cli {

// One replay, and a column of the table.
struct Trial {
  std::string title;
  Policy policy{};
  std::size_t nodes = 0;
  sim::Replayed replayed;
  sim::Metrics metrics;
};

void print_comparison(const sim::Trace& trace, const std::vector<Trial>& trials);
// The last of `trials` is the proposal.
void print_proposal(const sim::Trace& trace, const std::vector<Trial>& trials);

std::string summary_json(const sim::Trace& trace, const Trial& trial);
// Job by job, so that no more than a line of it is ever in memory. `without` is for a proposal.
void print_replay_json(const sim::Trace& trace, const Trial& trial, const Trial* without);

}  // namespace rota::cli
