// Slurm's words for states, reasons, durations and mistakes, which other programs parse.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/option_parser.h"
#include "model/views.h"

namespace rota::compat {

// "PD", "R".
std::string_view state_code(JobState state);
// Adds a list such as PD,running or all. Slurm's states that Rota lacks add nothing.
Result<void> add_slurm_states(std::string_view list, std::vector<JobState>& states);
// "Resources", "JobHeldUser", "None".
std::string_view slurm_reason(const JobView& view);
// "0:27", "1-02:00:00", "UNLIMITED".
std::string slurm_duration(Duration duration);

// The answer to --version: the release of Slurm that the commands follow.
std::string version_text();

// Writes "PROGRAM: error: TEXT" and returns `status`.
int report_as(std::string_view program, std::string_view text, int status = 1);

// Adds --version.
std::vector<client::Option> with_common_options(std::vector<client::Option> own);

// As cli::read_command_line, with Slurm's words for a mistake and `bad_usage` as its status.
tl::expected<client::Arguments, int> read_slurm_line(const client::Command& command,
                                                     const std::vector<std::string>& arguments,
                                                     int bad_usage);

}  // namespace rota::compat
