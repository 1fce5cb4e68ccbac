// Replays a workload through core/, with a clock and nodes that exist only as numbers.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/settings.h"

namespace rota::sim {

struct TraceJob {
  std::string id;
  std::uint32_t user = 0;
  Time submit{};
  Duration runtime{};  // Positive, and at most `limit`.
  Duration limit{};
  std::uint32_t nodes = 1;  // At most Machine::nodes.
  bool time_shared = false;
};

// Equal nodes of one CPU.
struct Machine {
  std::uint32_t nodes = 1;
  std::int32_t share = 1;
};

struct ReplayedJob {
  Time start{};
  std::optional<Time> promised;  // The first promise that it got.
  std::optional<Time> promised_at;
};

// `jobs` are in the order of submission, and so is the result. `on_progress` is told now and then
// how many jobs have started.
std::vector<ReplayedJob> replay(const std::vector<TraceJob>& jobs, const Machine& machine,
                                const PlannerSettings& planner,
                                const std::function<void(std::size_t)>& on_progress);

}  // namespace rota::sim
