// Every node of a job must know the job's other nodes, so plain launches grow with the square of
// its width. Packed, the names are a host list and like shares are counted: 10,000 consecutive
// nodes take a few dozen bytes. The nodes' ids and lanes, which mean nothing outside the
// controller, are left out.
#pragma once

#include "wire/node_messages.h"

namespace rota::wire {

// Moves `job.nodes`, `node_names` and `network_names` into `packed_nodes`.
void pack_nodes(Launch& launch);
// Moves them back. A launch that is not packed stays as it is.
Result<void> unpack_nodes(Launch& launch);

}  // namespace rota::wire
