// Changes from outside the state machine: a new configuration, and a store restored from a backup.
#pragma once

#include <string>

#include "core/cluster.h"

namespace rota::core {

// Event. It applies wholly or not at all, and refuses to take a queue or a licence from jobs that
// have it. Jobs keep the limits and slots that they were given.
Result<void> on_reconfigure(Cluster& cluster, Settings settings, Time now);

// Event, straight after recover(). Any job in the backup may have run since it was made, so waiting
// jobs are held for an admin, and running ones go on if their nodes still have them, but are never
// launched again.
void on_restored(Cluster& cluster, Time now);

// Those of the licences and the pseudo-users.
void set_counters(Cluster& cluster);

}  // namespace rota::core
