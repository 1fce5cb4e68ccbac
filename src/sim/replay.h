// Replays a workload through core/, with a clock and nodes that exist only as numbers.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/accounts.h"
#include "sim/scenario.h"

namespace rota::sim {

// Its times are on the trace's clock.
struct ReplayedJob {
  Time start = kNever;           // kNever if it did not run.
  std::optional<Time> promised;  // The first promise that it got.
  std::optional<Time> promised_at;
  Duration cut{};  // So much of its run time was lost to a quota.

  bool ran() const { return start < kNever; }
};

struct Replayed {
  std::vector<ReplayedJob> jobs;                // In the order of the trace's.
  std::map<std::size_t, std::string> refusals;  // Why, for each place of a job that did not run.
};

// Gets a job's place in the trace, its start on the trace's clock, and what it has of which nodes.
using StartWatcher = std::function<void(std::size_t, Time, const std::vector<NodeCharge>&)>;

// `on_progress` is told now and then how many jobs have started.
Replayed replay(const Trace& trace, const Scenario& scenario,
                const std::function<void(std::size_t)>& on_progress,
                const StartWatcher& on_start = {});

}  // namespace rota::sim
