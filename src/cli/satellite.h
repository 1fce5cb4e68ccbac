// The main function of the programs that `rota` starts for its heavier subcommands.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rota::cli {

struct SatelliteCommand {
  std::string_view name;
  int (*run)(const std::vector<std::string>& arguments);
};

// `words` begins with the subcommand's name.
int run_satellite(std::string_view program, std::span<const SatelliteCommand> commands,
                  std::vector<std::string> words);

}  // namespace rota::cli
