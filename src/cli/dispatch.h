// `rota` itself: finds the subcommand and runs it.
#pragma once

#include <string>
#include <vector>

namespace rota::cli {

// `arguments` is what follows the program's name. Gives the exit status.
int dispatch(std::vector<std::string> arguments);

}  // namespace rota::cli
