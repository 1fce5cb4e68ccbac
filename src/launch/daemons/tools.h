// Running LAM's and PVM's own programs, and the variables that keep their sessions to one step.
#pragma once

#include "launch/daemons/keeper.h"

namespace rota::launch::daemons {

// Names the step's folder to the links in it.
inline constexpr const char* kFolderVariable = "ROTA_STEP_DAEMONS";

// For the daemons and for the program. `program` is the path of the step's.
std::vector<std::string> daemon_variables(const DaemonPlan& plan, const std::string& program);
// What this process starts may run on all of the job's CPUs, not only on one task's.
void use_all_cpus();

// `rota run` for one task on each of `nodes`, which runs rota-daemons with `arguments`.
std::vector<std::string> helper_step(const std::vector<std::string>& nodes,
                                     const std::vector<std::string>& arguments);

}  // namespace rota::launch::daemons
