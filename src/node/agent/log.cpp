#include "node/agent/log.h"

#include <spdlog/spdlog.h>

#include "model/text.h"

namespace rota::node {

void log_info(std::string_view text) { spdlog::info(printable(text)); }
void log_warning(std::string_view text) { spdlog::warn(printable(text)); }

}  // namespace rota::node
