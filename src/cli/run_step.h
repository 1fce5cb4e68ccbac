// The foreground of `rota run`: one step from its start to its exit status.
#pragma once

#include "cli/run_allocation.h"
#include "launch/program/program.h"
#include "launch/step_messages.h"

namespace rota::cli {

struct StepWork {
  std::string agent_socket;
  launch::Granted granted;
  JobSpec spec;                      // This command's, for its folder, files and time limit.
  Payload context;                   // With the command.
  Allocation* allocation = nullptr;  // Null inside a job that something else made.
  launch::Program program;
  Console* console = nullptr;
  std::vector<std::string> variables;  // As Start's.
  std::vector<std::string> wrapper;    // Words that go right before the command.
  std::uint32_t gpus_per_node = 0;     // If not 0, the part of the job's that the tasks share.
};

// The signals that go to the tasks, and those that must not kill their client.
Result<os::SignalReader> catch_step_signals();

// Returns the status to exit with. An allocation is finished.
int run_step(StepWork& work, const RunOptions& options, const RunWording& wording,
             os::SignalReader& signals);

}  // namespace rota::cli
