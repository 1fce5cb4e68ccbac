// What the job options that ask for nodes, CPUs, memory and time do. Those for GPUs are in
// client/gpu_options.h, and the table in client/job_options.cpp.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/job_options.h"

namespace rota::client {

template <typename Target, typename Value>
Result<void> store(Target& target, Result<Value> parsed) {
  if (!parsed) return pass_on(parsed);
  target = std::move(*parsed);
  return {};
}

Result<void> set_nodes(JobRequest& request, std::string_view text);
Result<void> set_time(JobRequest& request, std::string_view text);
Result<void> set_memory(JobRequest& request, std::string_view option, std::string_view text);
Result<void> set_cpus_per_task(JobRequest& request, std::string_view text);
// cpu=4,gres/gpu=1, or with colons as Slurm once had it.
Result<void> set_task_resources(JobRequest& request, std::string_view list);
Result<void> set_exclusive(JobRequest& request, std::string_view text);
Result<void> set_shared(JobRequest& request, std::string_view text);
// As in Slurm, a value with a slash names a file.
Result<void> set_hosts(std::vector<std::string>& hosts, std::string& file, std::string_view text);

}  // namespace rota::client
