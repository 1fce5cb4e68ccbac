// `rota config` checks a configuration file.
#pragma once

#include <string>
#include <vector>

namespace rota::cli {

int config(const std::vector<std::string>& arguments);

}  // namespace rota::cli
