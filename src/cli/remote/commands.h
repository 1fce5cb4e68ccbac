// The commands of a machine that reaches its cluster through `rota web`, and their other ends.
#pragma once

#include <string>
#include <vector>

namespace rota::cli::remote {

int connect(const std::vector<std::string>& arguments);     // rota web connect
int disconnect(const std::vector<std::string>& arguments);  // rota web disconnect
int copy(const std::vector<std::string>& arguments);        // rota cp

// `rota` starts these for a command that the server is to run. Its name is the first argument.
int forward(const std::vector<std::string>& arguments);
int forward_link(const std::vector<std::string>& arguments);

// The server starts this as the user.
int keep_command(const std::vector<std::string>& arguments);

}  // namespace rota::cli::remote
