// The PBS_ variables of a job that was written for Torque or PBS Pro. Other jobs get none.
#pragma once

#include "launch/job_variables.h"

namespace rota::launch {

// Those of the script and of every step.
Environment pbs_job_variables(const JobSite& site);
// What only the script gets, so that its steps inherit what it makes of them.
Environment pbs_script_variables(const JobSite& site);
Environment pbs_task_variables(const JobSite& site, std::uint32_t local_rank);

// Whether NAME=VALUE describes a job, and so must not pass from one to another.
bool is_pbs_job_variable(std::string_view entry);

// For a task's whole environment: puts the PBS commands on its PATH, and keeps an MPI library that
// was built for PBS from looking for PBS's daemon.
void adapt_to_pbs_job(Environment& environment);

// PBS_GPUFILE: a line such as n1-gpu0 for each. The path is empty if the job has no such file.
inline constexpr const char* kGpuFileSuffix = "-gpus";  // After the node file's path.
std::string pbs_gpu_file(const JobSite& site);
std::string pbs_gpu_lines(const JobSite& site);

}  // namespace rota::launch
