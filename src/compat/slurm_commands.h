// Slurm's batch commands, each in the file of its name. They translate words and layouts, and
// leave every decision to the same calls that `rota` makes.
#pragma once

#include <string>
#include <vector>

namespace rota::compat {

int sbatch(const std::vector<std::string>& arguments);
int squeue(const std::vector<std::string>& arguments);
int sinfo(const std::vector<std::string>& arguments);
int scancel(const std::vector<std::string>& arguments);

}  // namespace rota::compat
