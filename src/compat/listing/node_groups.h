// How sinfo gathers nodes into lines: those that agree in the fields that are shown share one.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "compat/listing/layout.h"
#include "compat/slurm_nodes.h"

namespace rota::compat::listing {

struct GroupedNode {
  const NodeView* view = nullptr;
  SlurmNodeState state;
};

struct NodeGroup {
  const ClusterView* cluster = nullptr;
  const QueueOutline* queue = nullptr;  // The first that it has nodes of.
  std::vector<GroupedNode> nodes;       // By name. Empty for a queue with no node to show.
};

struct Grouping {
  std::function<bool(const QueueOutline&)> shows_queue;
  std::function<bool(const GroupedNode&)> shows_node;
  bool each_node = false;  // A line for each node in each of its queues.
  bool exact = false;      // Sizes must agree too.
};

// The groups point into `survey`.
std::vector<NodeGroup> group_nodes(const ClusterSurvey& survey, const Layout& layout,
                                   const Grouping& grouping);

// The words of --states, between spaces.
std::string_view node_state_names();
// idle,mix or idle&drain; ~drain is the opposite of drain.
Result<std::function<bool(const SlurmNodeState&)>> parse_node_states(std::string_view list);

}  // namespace rota::compat::listing
