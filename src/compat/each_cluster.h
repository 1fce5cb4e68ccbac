// Slurm's commands that take several clusters, and go to each in turn.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "client/clusters.h"
#include "client/connection.h"

namespace rota::compat {

// Gives an exit status.
using ClusterVisit = std::function<int(client::Connection&, const std::string& name, bool several)>;

// The highest status of the visits; at least 1 if a cluster could not be reached. While that is
// 0, it makes another round for as long as `again` says so.
int on_each_cluster(std::string_view program, const ClusterVisit& visit,
                    const std::function<bool()>& again = {});

}  // namespace rota::compat
