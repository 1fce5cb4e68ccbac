// The subcommands that set up an installed cluster and keep it safe.
#pragma once

#include <string>
#include <vector>

namespace rota::cli::installed {

int init(const std::vector<std::string>& arguments);
int join(const std::vector<std::string>& arguments);
int failover(const std::vector<std::string>& arguments);
int backup(const std::vector<std::string>& arguments);

}  // namespace rota::cli::installed
