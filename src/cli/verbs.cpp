#include "cli/verbs.h"

#include <algorithm>

#include "cli/output.h"
#include "model/text.h"

namespace rota::cli {
namespace {

std::vector<std::string> public_verbs(const VerbCommand& command) {
  std::vector<std::string> words;
  for (const Verb& verb : command.verbs) {
    if (!verb.brief.empty()) words.emplace_back(verb.word);
  }
  return words;
}

void print_verbs(const VerbCommand& command) {
  std::size_t width = 0;
  for (const Verb& verb : command.verbs) width = std::max(width, verb.word.size());
  print(compose("Usage: {} ACTION {}\n\n{}\n\nActions:\n", command.name, command.usage,
                command.summary));
  for (const Verb& verb : command.verbs) {
    if (!verb.brief.empty()) print(compose("  {:<{}}  {}\n", verb.word, width, verb.brief));
  }
  print(compose("\n`{} ACTION --help` lists an action's options, such as --json.\n", command.name));
}

}  // namespace

int run_verb(const VerbCommand& command, std::vector<std::string> arguments) {
  auto word = arguments.begin();
  while (word != arguments.end() && word->starts_with('-')) {
    const bool has_value = *word == "-M" || *word == "--cluster";
    std::ranges::advance(word, has_value ? 2 : 1, arguments.end());
  }
  if (word == arguments.end()) {
    if (std::ranges::count(arguments, "--help") + std::ranges::count(arguments, "-h") == 0) {
      return report({compose("name an action: {}{}{}", join(public_verbs(command), ", "),
                             command.instead.empty() ? "" : "; ", command.instead)},
                    kBadUsage);
    }
    print_verbs(command);
    return 0;
  }
  const auto verb = std::ranges::find(command.verbs, *word, &Verb::word);
  if (verb == command.verbs.end()) {
    return report({compose("{} is not an action of {}{}", in_quotes(*word), command.name,
                           suggestion(*word, public_verbs(command)))},
                  kBadUsage);
  }
  arguments.erase(word);
  return verb->run(arguments);
}

}  // namespace rota::cli
