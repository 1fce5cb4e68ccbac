#pragma once

#include "model/result.h"

namespace rota::cli::installed {

// Root on a head asks etcd, and so gets an answer while no controller is active. Any other admin
// asks the controller.
Result<void> print_failover_status(bool json);

}  // namespace rota::cli::installed
