#include "cli/commands.h"

namespace rota::cli {

int usage(const std::vector<std::string>& /*arguments*/) { return 1; }

}  // namespace rota::cli
