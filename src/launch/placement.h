// Where the tasks of a step go among the nodes of its job.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launch/step_messages.h"

namespace rota::launch {

// The answer to an impatient request that would have to wait, in Slurm's words.
inline constexpr std::string_view kNodesAreBusy = "Requested nodes are busy";

struct StepNode {
  std::string name;
  std::uint32_t tasks = 0;  // The job's.
  std::uint32_t cpus = 0;
  std::uint32_t busy_cpus = 0;  // Held by other steps; steps may overlap, so it may pass `cpus`.
  std::uint32_t overlapped_cpus = 0;  // Those of them for which no step waits.
  Mebibytes memory = 0;       // A time-shared job may have none of its own, and then no step waits.
  Mebibytes busy_memory = 0;  // What the steps that do not overlap have asked for.
};

// What so many of a step's tasks hold on one node.
Mebibytes step_memory(const StepRequest& request, std::uint32_t tasks);

// The number of tasks for each node, preferring idle CPUs. Fails if the step is larger than the
// job. Empty if the step is exclusive and must wait.
Result<std::optional<std::vector<std::uint32_t>>> place_step(const StepRequest& request,
                                                             const std::vector<StepNode>& nodes);

}  // namespace rota::launch
