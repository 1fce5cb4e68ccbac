// HelpPage: what a command's --help says about its words.
//
// The option tables are local to the commands, and spread over several programs. --help is the one
// place where all of them show, so completion reads that and cannot fall behind.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rota::cli::completion {

struct OptionLine {
  std::string letter;  // "-t", or empty.
  std::string name;    // "--time", or empty.
  std::string value;   // "TIME". Empty if it needs none.
  std::string help;
};

// A place among the operands, such as [JOB...].
struct Slot {
  std::string value;
  bool repeats = false;
};

// A subcommand, or an action of one.
struct Action {
  std::string name;
  std::string help;
  bool has_page = false;    // Else it is only a word of the usage line.
  std::vector<Slot> slots;  // What follows such a word.
};

struct HelpPage {
  std::vector<Action> actions;
  std::vector<OptionLine> options;
  std::vector<Slot> slots;
  bool takes_command = false;  // After `--`.

  const Action* find_action(std::string_view name) const;
  // By "-t", "--time" or a prefix that only one name has. Null if there is none.
  const OptionLine* find_option(std::string_view word) const;
};

// `depth` is the number of words that name the command: 3 for `rota node add`.
HelpPage read_help_page(std::string_view text, std::size_t depth);

}  // namespace rota::cli::completion
