// The variables that lead other programs' launchers to a job's nodes.
#pragma once

#include "launch/job_variables.h"

namespace rota::launch {

// The link to `rota` that is a remote shell for the nodes of the caller's job.
inline constexpr std::string_view kRemoteShell = "rota-rsh";
// In cluster compatibility mode, the job's folder on this node.
inline constexpr std::string_view kCcmVariable = "ROTA_JOB_CCM";

// Names the remote shell to each launcher for which the user has chosen no other way. In cluster
// compatibility mode, puts the job's ssh first on PATH. `inherited` is what `environment` was made
// from, perhaps in another job.
void add_launcher_variables(Environment& environment, const Environment& inherited);

// Empty if it is not set.
std::string_view value_in(const Environment& environment, std::string_view name);

}  // namespace rota::launch
