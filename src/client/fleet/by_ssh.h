// Reaches hosts by `ssh root@NAME`, with the caller's keys and ssh configuration. The far side
// needs only a shell and coreutils, since Rota may be what is broken there.
#pragma once

#include <vector>

#include "client/fleet/fleet_run.h"

namespace rota::client {

// Fills in the outcomes. An error that one has already opens the message if ssh fails too.
void run_through_ssh(FleetRun& run, const std::vector<HostOutcome*>& outcomes);

}  // namespace rota::client
