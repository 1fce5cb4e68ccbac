// `rota web`: the server, and the commands that sign in to it.
#pragma once

#include <string>
#include <vector>

namespace rota::cli {

int web_command(const std::vector<std::string>& arguments);

}  // namespace rota::cli
