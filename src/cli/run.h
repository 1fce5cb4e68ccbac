// `rota run`: starts the tasks of one step, in the current job or in a job made for them.
#pragma once

#include <string>
#include <vector>

#include "cli/run_wording.h"

namespace rota::cli {

int run(const std::vector<std::string>& arguments);
// The same, in another scheduler's words.
int run_with(const RunWording& wording, const std::vector<std::string>& arguments);

}  // namespace rota::cli
