// One task of a LAM or PVM step: waits to be begun, runs the program, and ends as it did. Of a PVM
// step only rank 0 is begun, and the others hold their places for what that spawns.
#pragma once

#include "launch/wrapping/daemon_plan.h"
#include "model/job.h"

namespace rota::launch::daemons {

// `program` is the word that the user gave, and `command` may wrap it.
Result<ExitStatus> run_task(const DaemonPlan& plan, const std::string& program,
                            const std::vector<std::string>& command);

}  // namespace rota::launch::daemons
