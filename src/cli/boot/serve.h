// `rota boot serve`: the head's daemon for all that concerns machines.
#pragma once

#include "model/result.h"

namespace rota::cli::admin {

// In the foreground it returns after SIGTERM or SIGINT. Detached, it returns once the daemon runs.
Result<void> serve_duties(bool detach);

}  // namespace rota::cli::admin
