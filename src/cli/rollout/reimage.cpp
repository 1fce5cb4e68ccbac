#include "cli/admin_commands.h"

namespace rota::cli::admin {
int reimage(const std::vector<std::string>&) { return 1; }  // PLACEHOLDER
}
