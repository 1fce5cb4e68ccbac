// The job options that ask for GPUs, or for CPUs, memory and tasks by the GPU.
//
// Every node of a job gets the same number of GPUs, and a GPU's type is a feature of its node.
#pragma once

#include <string_view>

#include "client/job_options.h"

namespace rota::client {

// These take [TYPE:]COUNT.
Result<void> set_gpus_per_node(JobRequest& request, std::string_view text);
// `option` is "gpus" or "gpus-per-task".
Result<void> set_total_gpus(JobRequest& request, std::string_view option, std::string_view text);

Result<void> set_gres(JobRequest& request, std::string_view text);
Result<void> set_cpus_per_gpu(JobRequest& request, std::string_view text);
Result<void> set_memory_per_gpu(JobRequest& request, std::string_view text);
Result<void> set_tasks_per_gpu(JobRequest& request, std::string_view text);

}  // namespace rota::client
