// `rota simulate`: replays a trace through the planner of a live cluster.
#pragma once

#include <string>
#include <vector>

namespace rota::cli {

int simulate(const std::vector<std::string>& arguments);

}  // namespace rota::cli
