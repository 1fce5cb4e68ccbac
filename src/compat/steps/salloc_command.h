// The command of salloc, which runs on the caller's host while the job lasts.
#pragma once

#include "cli/run_allocation.h"
#include "compat/steps/slurm_wording.h"

namespace rota::compat {

struct SallocCommand {
  std::vector<std::string> words;
  std::vector<std::string> environment;
  std::string directory;
  int kill_signal = 0;  // For when something else ends the job.
  bool quiet = false;
};

// Finishes the job once the command has ended. Returns the status to exit with.
int run_in_allocation(const SallocCommand& command, JobId job, cli::Allocation& allocation,
                      const SlurmWording& wording, os::SignalReader& signals);

}  // namespace rota::compat
