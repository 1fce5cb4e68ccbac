#include "cli/image/actions.h"

#include <algorithm>

#include "cli/output.h"
#include "model/boot_settings.h"
#include "model/text.h"

namespace rota::cli::images {

int run_action(std::string_view command, std::string_view summary, std::span<const Action> actions,
               Words arguments) {
  auto word = arguments.begin();
  while (word != arguments.end() && word->starts_with('-')) {
    const bool has_value = *word == "-M" || *word == "--cluster";
    std::ranges::advance(word, has_value ? 2 : 1, arguments.end());
  }
  Words known;
  for (const Action& action : actions) {
    known.emplace_back(action.word);
    if (word == arguments.end() || action.word != *word) continue;
    arguments.erase(word);
    return action.run(arguments);
  }
  if (word != arguments.end()) {
    return report({compose("{} is not an action of {}{}", in_quotes(*word), command,
                           suggestion(*word, known))},
                  kBadUsage);
  }
  if (std::ranges::count(arguments, "--help") + std::ranges::count(arguments, "-h") == 0) {
    return report({"name an action: " + join(known, ", ")}, kBadUsage);
  }
  print(compose("Usage: {} ACTION [OPTIONS] ...\n\n{}\n\nActions:\n", command, summary));
  for (const Action& action : actions) print(compose("  {:<10}{}\n", action.word, action.brief));
  print(compose("\n`{} ACTION --help` lists an action's options, such as --json.\n", command));
  return 0;
}

void Call::note(const std::string& action) {
  if (const auto noted = cluster.note_in_admin_log("image " + action); !noted) {
    report_notes({"this is not in the admins' log: " + noted.error().message}, {});
  }
}

tl::expected<Call, int> begin_call(const client::Command& command, const Words& arguments,
                                   std::size_t least_operands, std::size_t most_operands) {
  auto line = read_command_line(command, arguments);
  if (!line) return tl::unexpected{line.error()};
  if (line->operands.size() < least_operands || line->operands.size() > most_operands) {
    return tl::unexpected{report({compose("write {} {}", command.name, command.usage)}, kBadUsage)};
  }
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return tl::unexpected{report(cluster.error())};
  Result<provision::Site> site = provision::read_site(*cluster);
  if (!site) return tl::unexpected{report(site.error())};
  std::string state = boot_settings(site->settings).directory;
  return Call{std::move(line->operands), std::move(*cluster), std::move(*site), std::move(state)};
}

}  // namespace rota::cli::images
