// The few ways in which Rota touches the files of a cgroup, on v1 and v2 alike.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "node/fence_plan.h"

namespace rota::node {

// NotFound if this kernel has no such file.
Result<void> write_setting(const std::string& folder, std::string_view file,
                           std::string_view value);
// The number that a file holds, or with `key` the one after that word.
std::optional<std::uint64_t> read_counter(const std::string& folder, std::string_view file,
                                          std::string_view key = {});

// One that exists will do. A v1 cpuset gets its parent's CPUs and memory, without which it is shut.
Result<void> make_cgroup(const CgroupFolder& folder);
// With the cgroups below it.
std::vector<pid_t> cgroup_members(const std::string& folder);
// One round of KILL, which no fork outruns.
void kill_cgroups(const std::vector<CgroupFolder>& folders);
// Whether all are gone. The kernel refuses while a process is left.
bool remove_cgroups(const std::vector<CgroupFolder>& folders);
// The names of the cgroups just below.
std::vector<std::string> child_cgroups(const std::string& folder);

}  // namespace rota::node
