// Reservation: a step's id and its share of a running job, from the job's first node. It needs no
// controller. The step's CPUs count as busy while this lives.
#pragma once

#include <memory>

#include "launch/node_tunnel.h"

namespace rota::launch {

struct Reservation {
  Granted granted;
  std::unique_ptr<NodeTunnel> tunnel;  // Only kept open.
};

// An exclusive request waits here until its CPUs are idle.
Result<Reservation> reserve_step(const std::string& agent_socket,
                                 const wire::TunnelCall& first_node, const StepRequest& request);

// Until a node of a job that has just started takes steps.
Result<void> await_launch(const std::string& agent_socket, const wire::TunnelCall& node);

}  // namespace rota::launch
