// The keeper: the process that does for a personal cluster what systemd does for a real one. It
// starts the daemons, restarts one that dies, and stops everything on SIGTERM.
//
// It is a subreaper, so whatever the cluster starts stays its descendant. It shares a socket with
// `rota up`, whose end it takes as the order to stop, unless a detached cluster has come up. Until
// the cluster is up, a daemon's death is a failure to start.
#pragma once

#include <sys/types.h>

#include <vector>

#include "cli/personal/plan.h"
#include "model/views.h"
#include "wire/frame_socket.h"

namespace rota::cli::personal {

struct RunningCluster {
  pid_t keeper = 0;  // A child of the caller.
  wire::FrameSocket lifeline;
  std::vector<NodeView> nodes;
};

// Returns once every node is up. After a failure, nothing that it started is left.
Result<RunningCluster> start_cluster(const Plan& plan);

// Returns once everything has stopped.
void stop_cluster(RunningCluster cluster);

// The keeper's life, in the process that start_cluster forks.
void keep(const Plan& plan, wire::FrameSocket& lifeline);

}  // namespace rota::cli::personal
