#include "cli/satellite.h"

#include <algorithm>

#include "cli/output.h"

namespace rota::cli {

int run_satellite(std::string_view program, std::span<const SatelliteCommand> commands,
                  std::vector<std::string> words) {
  const std::string name = words.empty() ? "" : words.front();
  const auto command = std::ranges::find(commands, name, &SatelliteCommand::name);
  if (command == commands.end()) {
    return report({compose("{} is a part of rota; run rota --help", program)}, kBadUsage);
  }
  words.erase(words.begin());
  return finish_output(command->run(words));
}

}  // namespace rota::cli
