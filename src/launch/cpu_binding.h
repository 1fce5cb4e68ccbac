// Keeping each task of a step to some of its job's CPUs.
#pragma once

#include <functional>
#include <vector>

#include "launch/step_messages.h"

namespace rota::launch {

using CpuList = std::vector<std::uint32_t>;  // As the kernel numbers them, rising.

struct BoundTask {
  CpuList cpus;
  std::uint32_t needs = 1;  // How many CPUs it would keep busy.
};

// Slurm's words: none, threads, cores, sockets, ldoms, map_cpu:LIST, mask_cpu:LIST, and verbose.
Result<CpuBinding> parse_cpu_binding(std::string_view text);

// `cpus` in groups that share a core, a socket or memory.
std::vector<CpuList> group_cpus(const CpuList& cpus, BindingUnit unit);

// The first thread of each of `cores`. It fails if they are fewer than `needed`.
Result<CpuList> first_threads(const std::vector<CpuList>& cores, std::uint64_t needed);

// Gives each of `tasks` the least used of `groups`, as many as it needs. `others` are the tasks
// that the job has bound on this node already.
Result<std::vector<BoundTask>> bind_tasks(const CpuBinding& binding,
                                          const std::vector<CpuList>& groups, std::uint32_t tasks,
                                          std::uint32_t cpus_per_task,
                                          const std::vector<BoundTask>& others);

// Those that this process may use.
CpuList own_cpus();
Result<void> keep_to_cpus(const CpuList& cpus);
// "0-3,8".
std::string cpu_list_text(const CpuList& cpus);

}  // namespace rota::launch
