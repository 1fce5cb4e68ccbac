// `rota run`: starts the tasks of one step, in the current job or in a job made for them.
#pragma once

#include <string>
#include <vector>

namespace rota::cli {

int run(const std::vector<std::string>& arguments);

}  // namespace rota::cli
