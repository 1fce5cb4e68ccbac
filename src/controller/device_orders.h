// `rota device`: who may give which order on which node, and what the controller records of it.
// The orders travel to the agents as operations do.
//
// Invariants:
//  - A device is marked before its agent is told to disable it, and the mark is lifted only after
//    the agent has activated it. So no job starts on one that is switched off.
//  - A host speaks for its own devices: there, its admins need no host with the admin role.
#pragma once

#include <map>

#include "controller/state.h"

namespace rota::controller {

using DeviceOrders = std::map<std::string, DeviceOrder>;  // By node.

// Beyond the time that an agent gives a site's command.
inline constexpr Duration kDeviceOrderTime = std::chrono::minutes{2};

// Checks the request, and on success records it. The node "." is the calling host.
Result<DeviceOrders> accept_device_order(State& state, const policy::Caller& caller,
                                         const wire::OperationRequest& request);
// Takes an agent's answer, and adds what only the controller knows.
void conclude_device_order(State& state, const DeviceOrder& order, wire::OperationResult& result);

}  // namespace rota::controller
