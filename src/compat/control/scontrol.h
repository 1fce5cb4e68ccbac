// Slurm's scontrol: it shows jobs, nodes, queues and reservations, and changes them.
#pragma once

#include <string>
#include <vector>

namespace rota::compat {

int scontrol(const std::vector<std::string>& arguments);

}  // namespace rota::compat
