// A command on one node of the caller's job, as a login there.
#pragma once

#include "cli/run_options.h"

namespace rota::cli {

// What ssh exits with when the fault is not the command's.
inline constexpr int kRemoteShellFailure = 255;

// For run_command_with(): in the user's home, where the job can see it.
RunOptions node_login_options(const std::string& node);

}  // namespace rota::cli
