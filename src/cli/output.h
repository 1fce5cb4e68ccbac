// How commands speak: results to stdout, remarks to stderr.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/option_parser.h"
#include "model/result.h"

namespace rota::cli {

inline constexpr int kFailure = 1;
inline constexpr int kBadUsage = 2;

// Buffered. A failed write is remembered for finish_output().
void print(std::string_view text);
void print_line(std::string_view text);
// False once a write has failed.
bool flush_output();
// One line on stderr, after everything printed so far. Control characters are escaped, but for
// line ends.
void remark(std::string_view text);
bool stderr_is_terminal();

// Writes "rota: MESSAGE" and returns `status`.
int report(const Error& error, int status = kFailure);

// A line each: "PROGRAM: warning: ..." and then "PROGRAM: ...".
void report_notes(const std::vector<std::string>& warnings, const std::vector<std::string>& remarks,
                  std::string_view program = "rota");

// Every main() returns this: `status`, or a failure if stdout did not take all of the results.
int finish_output(int status);

// Parses and applies a command line. A command that talks to a cluster gets --cluster unless it has
// its own. The error is the status to exit with, after --help or a mistake has been answered:
//   const auto line = read_command_line(command, arguments);
//   if (!line) return line.error();
tl::expected<client::Arguments, int> read_command_line(const client::Command& command,
                                                       const std::vector<std::string>& arguments);

}  // namespace rota::cli
