// The PBS commands that make, change and work in jobs. `arguments` is what follows the command's
// name, and the result is the exit status.
#pragma once

#include <string>
#include <vector>

namespace rota::compat {

int qsub(const std::vector<std::string>& arguments);
int qalter(const std::vector<std::string>& arguments);
int pbsdsh(const std::vector<std::string>& arguments);

}  // namespace rota::compat
