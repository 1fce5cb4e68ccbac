#include "cli/commands.h"

namespace rota::cli {

int rights(const std::vector<std::string>& /*arguments*/) { return 1; }

}  // namespace rota::cli
