// The subcommands in rota-admin. `arguments` is what follows the name, and the result is the exit
// status.
#pragma once

#include <string>
#include <vector>

namespace rota::cli::admin {

int boot(const std::vector<std::string>& arguments);
int check(const std::vector<std::string>& arguments);
int console(const std::vector<std::string>& arguments);
int image(const std::vector<std::string>& arguments);
int power(const std::vector<std::string>& arguments);
int reimage(const std::vector<std::string>& arguments);
int sensors(const std::vector<std::string>& arguments);

}  // namespace rota::cli::admin
