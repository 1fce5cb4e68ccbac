// `rota` itself: finds the subcommand and runs it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rota::cli {

// `arguments` is what follows the program's name. Gives the exit status.
int dispatch(std::vector<std::string> arguments);

// Becomes the program of that name beside `rota`, and returns only if that fails.
int start_satellite(std::string_view name, std::vector<std::string> arguments);

}  // namespace rota::cli
