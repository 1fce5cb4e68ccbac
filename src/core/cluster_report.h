// The outline of a cluster that other schedulers' commands print.
#pragma once

#include "core/cluster.h"
#include "model/cluster_view.h"

namespace rota::core {

ClusterView view_of_cluster(const Cluster& cluster);

}  // namespace rota::core
