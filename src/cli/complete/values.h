// What can stand for a word such as JOB, HOSTS or FILE in a command's --help.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rota::cli::completion {

struct Candidate {
  std::string word;
  std::string help;
};

// What the shell adds by itself, since it alone knows how to quote paths.
enum class ShellPart : std::uint8_t { Nothing, Folders, Files, Commands };

struct Wanted {
  std::string subcommand;
  std::string option;  // "--time". Empty for an operand.
  std::string value;   // "TIME".
};

ShellPart shell_part(const Wanted& wanted);
// May ask the cluster, and then waits for as long as that takes. A failure gives no candidates.
std::vector<Candidate> candidates_for(const Wanted& wanted);

}  // namespace rota::cli::completion
