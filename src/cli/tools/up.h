// `rota up` starts a personal cluster.
#pragma once

#include <string>
#include <vector>

namespace rota::cli {

int up(const std::vector<std::string>& arguments);

}  // namespace rota::cli
