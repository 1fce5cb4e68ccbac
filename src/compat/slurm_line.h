// The command line of one of Slurm's commands: reading it, and Slurm's words for a mistake in it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/option_parser.h"

namespace rota::compat {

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
