// The body of rota-mpi, which serves the ranks of one step on one node. launch/mpi/door.h starts
// it.
#pragma once

#include "model/result.h"

namespace rota::launch::mpi {

// Until the supervisor closes the line.
Result<void> serve_ranks();

}  // namespace rota::launch::mpi
