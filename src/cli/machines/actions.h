// The actions of `rota node`. `arguments` lack the action's word, and the result is the exit
// status.
#pragma once

#include <string>
#include <vector>

namespace rota::cli::node_actions {

int add(const std::vector<std::string>& arguments);
int remove(const std::vector<std::string>& arguments);
int drain(const std::vector<std::string>& arguments);
int resume(const std::vector<std::string>& arguments);

int list(const std::vector<std::string>& arguments);
int set(const std::vector<std::string>& arguments);
int adopt(const std::vector<std::string>& arguments);
int arm(const std::vector<std::string>& arguments);
// Only `rota boot serve` starts it, through each host's agent.
int apply(const std::vector<std::string>& arguments);

}  // namespace rota::cli::node_actions
