// Where the input of `rota run` comes from, and which files its output goes to.
// Files are opened on the client's host, so a step needs no shared file system for them.
#pragma once

#include "cli/run_step.h"
#include "launch/output_writer.h"

namespace rota::cli {

struct StepInput {
  int descriptor = -1;  // -1 is no input.
  os::Descriptor file;
  std::optional<std::uint32_t> rank;  // Only this task gets it.
};

// Whether -i names a file for each task or node.
bool input_differs_by_task(const StepWork& work);
// -i takes a file, `all`, `none`, or a rank.
Result<StepInput> open_step_input(const StepWork& work);
// -o and -e take a name pattern, `none`, or the one rank to be heard.
// Without -e, stderr follows -o.
Result<void> open_step_output(const StepWork& work, launch::OutputWriter& output);

}  // namespace rota::cli
