// Commands whose first operand says what they do, such as `rota node drain`.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace rota::cli {

struct Verb {
  std::string_view word;
  std::string_view brief;  // Empty leaves it out of --help and of suggestions.
  // Gets the arguments without the word, and gives the exit status.
  std::function<int(const std::vector<std::string>&)> run;
};

struct VerbCommand {
  std::string_view name;
  std::string_view usage;  // What follows ACTION.
  std::string_view summary;
  std::vector<Verb> verbs;
  std::string_view instead;  // For whoever names no action, and may have meant another command.
};

// Runs the verb that the first operand names, or answers --help. Gives the exit status.
int run_verb(const VerbCommand& command, std::vector<std::string> arguments);

}  // namespace rota::cli
