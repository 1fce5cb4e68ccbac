// srun: `rota run` with Slurm's wording and exit statuses.
#pragma once

#include <string>
#include <vector>

namespace rota::compat {

int srun(const std::vector<std::string>& arguments);

}  // namespace rota::compat
