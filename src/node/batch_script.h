// The files that a run needs on its node, and the start of its script.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "launch/task_start.h"
#include "node/fence.h"
#include "node/run_record.h"

namespace rota::node {

// One line for each task.
Result<void> write_node_file(const launch::JobSite& site);

Result<void> write_script(const launch::JobSite& site, const SeatFiles& seat);

// With the script's owner, folder, environment and files.
launch::TaskPlan plan_like_script(const launch::JobSite& site, std::vector<std::string> command,
                                  std::string_view noun);

// Takes the script's text out of `site`, so that the job does not start out with its weight.
Result<launch::StartedTask> start_script(launch::JobSite& site, const SeatFiles& seat,
                                         launch::Containment& containment);

// What the #! line names, as the kernel reads it; /bin/sh if there is none.
std::vector<std::string> script_interpreter(std::string_view script);

// Adds a line to the script's error file, as its owner. Gives up after a second.
void note_in_error_file(const launch::JobSite& site, Fence& fence, std::string_view text);

}  // namespace rota::node
