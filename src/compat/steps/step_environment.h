// The SLURM_* variables that a task has from srun rather than from its node.
#pragma once

#include "cli/run_step.h"
#include "compat/steps/srun_options.h"

namespace rota::compat {

// Fills in `work.variables`, and lets SLURM_* through whatever --export says. `job_name` is -J's.
void add_srun_variables(const SrunOptions& options, const std::string& job_name,
                        cli::StepWork& work);

// What salloc's command and srun's prolog know of a running job.
std::vector<std::string> allocation_variables(const Job& job,
                                              const std::vector<std::string>& node_names,
                                              const std::string& agent_socket,
                                              const std::string& cluster_name);

}  // namespace rota::compat
