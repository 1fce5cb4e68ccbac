// The agent's log. spdlog's header is slow to compile, so one file includes it.
#pragma once

#include <string_view>

namespace rota::node {

void log_info(std::string_view text);
void log_warning(std::string_view text);

}  // namespace rota::node
