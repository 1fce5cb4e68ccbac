// srun: `rota run` with Slurm's options, variables, wording and exit statuses. salloc makes a job
// for it to run in. Their parts are in steps/.
#pragma once

#include <string>
#include <vector>

namespace rota::compat {

int srun(const std::vector<std::string>& arguments);
int salloc(const std::vector<std::string>& arguments);

}  // namespace rota::compat
