#include "cli/commands.h"

namespace rota::cli {
int exec(const std::vector<std::string>&) { return 1; }  // PLACEHOLDER
}
