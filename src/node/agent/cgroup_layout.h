// Where this node keeps its jobs' cgroups: in NAME/jobs, on v2 if the memory controller is there,
// and otherwise in each v1 hierarchy that Rota uses.
//
// NAME lies below the agent's own cgroup, so limits on the agent hold for its jobs too. Under
// systemd it must lie outside the agent's unit: in the one that $ROTA_CGROUP names, or else at the
// top of the hierarchy.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "node/fence_plan.h"

namespace rota::node {

struct Hierarchy {
  CgroupFolder top;  // The mount. On v2, `controllers` is left empty.
  std::string own;   // This process's cgroup, below the mount: "" or "/a/b".
};

// From the texts of /proc/self/cgroup and /proc/self/mountinfo.
std::vector<Hierarchy> parse_hierarchies(std::string_view cgroups, std::string_view mounts);

struct CgroupLayout {
  std::vector<CgroupFolder> jobs;  // Empty if there are no cgroups to be had.
  std::string shortfall;           // What is missing and why, if anything is.
};

// Makes the folders, or finds those of an earlier agent.
CgroupLayout make_cgroup_layout(const std::string& name);
void remove_cgroup_layout(const CgroupLayout& layout);
// Makes NAME/supervisors in each hierarchy in which this process is in one of Rota's systemd units.
std::vector<std::string> make_shelter(const std::string& name);

}  // namespace rota::node
