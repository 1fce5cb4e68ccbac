// `rota down` stops a personal cluster.
#pragma once

#include <string>
#include <vector>

namespace rota::cli {

int down(const std::vector<std::string>& arguments);

}  // namespace rota::cli
