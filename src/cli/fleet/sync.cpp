#include "cli/commands.h"

namespace rota::cli {
int sync(const std::vector<std::string>&) { return 1; }  // PLACEHOLDER
}
