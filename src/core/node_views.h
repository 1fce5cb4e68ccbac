// What the nodes look like to a client.
#pragma once

#include <vector>

#include "core/cluster.h"
#include "model/views.h"

namespace rota::core {

// With those that the configuration names but that have never connected.
std::vector<NodeView> list_nodes(const Cluster& cluster);
// Of the nodes with ids from `first` to before `end`, in no order. The configured nodes that have
// never connected come with the last.
std::vector<NodeView> list_nodes(const Cluster& cluster, std::size_t first, std::size_t end);

}  // namespace rota::core
