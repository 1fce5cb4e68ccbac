// This process's environment variables.
#pragma once

#include <string>
#include <vector>

namespace rota::os {

// Empty if it is not set.
std::string own_variable(const char* name);
// Each NAME=VALUE.
void set_variables(const std::vector<std::string>& entries);

}  // namespace rota::os
