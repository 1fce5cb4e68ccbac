// What the nodes look like to a client.
#pragma once

#include <vector>

#include "core/cluster.h"
#include "model/views.h"

namespace rota::core {

// With those that the configuration names but that have never connected.
std::vector<NodeView> list_nodes(const Cluster& cluster);

}  // namespace rota::core
