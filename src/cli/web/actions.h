// What `rota web ACTION` can be, for those who sign in.
#pragma once

#include <string>
#include <vector>

namespace rota::cli::web_actions {

int login(const std::vector<std::string>& arguments);
int token(const std::vector<std::string>& arguments);
int tokens(const std::vector<std::string>& arguments);
int revoke(const std::vector<std::string>& arguments);

}  // namespace rota::cli::web_actions
