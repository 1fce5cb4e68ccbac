// Rota's commands in a job of a real Slurm, whose variables have the names of Rota's own.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rota::client {

// The Slurm job that this process is in. A job of Rota sets SLURM_JOB_ID too, and is none.
std::optional<std::string> enclosing_slurm_job();

// Whether the variable says where Slurm is, rather than which job this is.
bool locates_slurm(std::string_view variable);

// In such a job, unsets what would steer a command or pass into Rota's jobs. SLURM_JOB_* stay: no
// command takes options from them, and no job inherits them.
void ignore_slurm_job();

}  // namespace rota::client
