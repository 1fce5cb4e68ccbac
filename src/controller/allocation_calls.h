// The controller's part in a personal cluster whose nodes come from allocations.
#pragma once

#include <string>

#include "core/cluster.h"

namespace rota::controller {

// `rota up` leaves a file `offer` in the directory of such a cluster. Call this before recovery.
Result<void> read_offer(core::Cluster& cluster, const std::string& directory);

}  // namespace rota::controller
