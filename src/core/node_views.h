// What the nodes look like to a client.
#pragma once

#include <vector>

#include "core/cluster.h"
#include "model/views.h"

namespace rota::core {

// The gravest that applies.
NodeState state_of_node(const NodeStatus& node, std::int32_t used_cpus);
// All that apply.
std::string reason_of_node(const Cluster& cluster, const NodeStatus& node);
// What the running jobs have of each node, by id.
std::vector<Resources> use_of_nodes(const Cluster& cluster);
// Those that the configuration names but that have never connected.
std::vector<NodeView> unseen_nodes(const Cluster& cluster);

// With those that the configuration names but that have never connected.
std::vector<NodeView> list_nodes(const Cluster& cluster);
// Of the nodes with ids from `first` to before `end`, in no order. The configured nodes that have
// never connected come with the last.
std::vector<NodeView> list_nodes(const Cluster& cluster, std::size_t first, std::size_t end);

}  // namespace rota::core
