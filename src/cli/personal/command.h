// The COMMAND of `rota up -- COMMAND`, and the environment that it and the daemons start in.
#pragma once

#include <string>
#include <vector>

#include "cli/personal/folder.h"

namespace rota::cli::personal {

// Inside a job of another cluster, removes that job's variables from this process.
void leave_enclosing_job();
// Slurm names the GPUs of this node, which mean nothing to jobs that may run on any.
void forget_granted_gpus();

// Runs `command` against the cluster in `folder`, with this process's terminal and descriptors, and
// passes signals on to it. Returns its status as a shell would.
Result<int> run_command(const Folder& folder, const std::vector<std::string>& command);

}  // namespace rota::cli::personal
