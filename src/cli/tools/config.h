// `rota config` checks a configuration file, or has the controller reload its own.
#pragma once

#include <string>
#include <vector>

namespace rota::cli {

int config(const std::vector<std::string>& arguments);

}  // namespace rota::cli
