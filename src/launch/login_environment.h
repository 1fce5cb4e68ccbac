// The environment that a user gets by logging in to this host.
#pragma once

#include "launch/job_variables.h"

namespace rota::launch {

// Runs the user's login shell, so the caller must be that user already. It may take a minute.
Result<Environment> login_environment(const User& user);

}  // namespace rota::launch
