#include "cli/machines/sheet/import.h"

namespace rota::cli {
int import_machines(const std::vector<std::string>& /*arguments*/) { return 1; }  // PLACEHOLDER
}  // namespace rota::cli
