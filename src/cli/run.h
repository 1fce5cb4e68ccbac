// `rota run`: starts the tasks of one step, in the current job or in a job made for them.
#pragma once

#include <string>
#include <vector>

#include "cli/run_options.h"
#include "cli/run_wording.h"

namespace rota::cli {

int run(const std::vector<std::string>& arguments);
// The same, in another scheduler's words.
int run_with(const RunWording& wording, const std::vector<std::string>& arguments);
// The same, for a table that the dialect has made, and what read_run_line() gave for it.
int run_line_with(const RunWording& wording, const client::Command& command, RunOptions& options,
                  const Result<client::Arguments>& line);
// The same, for options that have been read already.
int run_command_with(const RunWording& wording, RunOptions& options,
                     const std::vector<std::string>& command);

}  // namespace rota::cli
