// The commands that log in to a job. `arguments` is what follows the command's name, and the result
// is the exit status.
#pragma once

#include <string>
#include <vector>

namespace rota::cli {

int shell(const std::vector<std::string>& arguments);
int ccmlogin(const std::vector<std::string>& arguments);
int ccmrun(const std::vector<std::string>& arguments);

// rota-rsh: runs a command on a node of the caller's job, with rsh's or ssh's command line.
int remote_shell(const std::vector<std::string>& arguments);
// Hydra calls the program that it was given for rsh also when it is told to use srun.
bool is_line_for_srun(const std::vector<std::string>& arguments);

// $SHELL, or else the user's own.
std::string preferred_shell();

}  // namespace rota::cli
