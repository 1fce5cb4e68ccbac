// The leader: boots a step's daemons with LAM's or PVM's own tools, has the program begun, and
// releases the other hosts when it is over. Its end releases its own host.
#pragma once

#include "launch/wrapping/daemon_plan.h"
#include "model/result.h"

namespace rota::launch::daemons {

Result<void> lead(const DaemonPlan& plan);

// For each of the job's nodes, its name on the job's message network.
std::vector<std::string> node_addresses(const DaemonPlan& plan);
// The node that LAM or PVM means by `address`.
Result<std::string> node_at(const std::string& folder, std::string_view address);

}  // namespace rota::launch::daemons
