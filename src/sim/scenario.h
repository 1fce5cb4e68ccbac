// Scenario: the cluster on which a trace is replayed.
#pragma once

#include <string>
#include <vector>

#include "model/settings.h"
#include "sim/trace.h"

namespace rota::sim {

// Submit times beyond this are seconds since 1970: no trace spans so long.
inline constexpr Time kEarliestDate{std::chrono::years{20}};

struct ScenarioNode {
  std::string name;
  std::int32_t cpus = 1;
};

struct Scenario {
  Settings settings;
  std::vector<ScenarioNode> nodes;
  bool by_cpus = false;  // A job's size is so many tasks, which need not have whole nodes.
  bool by_name = false;  // Jobs carry their users, queues and projects.
  Duration origin{};     // The real time at zero on the trace's clock.
  std::vector<std::string> remarks;

  // In the unit of the jobs' sizes.
  std::int64_t capacity() const;
};

// What the command line says. It beats the configuration.
struct Overrides {
  bool nodes = false;  // The trace's machine is the one to use.
  std::int32_t share = 1;
  std::optional<Policy> policy;
  std::optional<double> slack;
};

// The trace's machine, with no rules.
Scenario plain_scenario(const Trace& trace, const Overrides& overrides);
Scenario proposed_scenario(const Trace& trace, Settings proposal, const Overrides& overrides);
// What `proposed` is to be compared with: the plain one, but on the proposal's nodes if the size of
// the trace's machine is only a guess.
Scenario scenario_without(const Scenario& proposed, const Trace& trace, const Overrides& overrides);

}  // namespace rota::sim
