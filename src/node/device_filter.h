// Keeps the processes of a cgroup from some devices: by the controller on v1, by BPF on v2.
#pragma once

#include <vector>

#include "node/fence_plan.h"

namespace rota::node {

// `folder` is on v2, or has the devices controller. It takes root.
Result<void> bar_devices(const CgroupFolder& folder, const std::vector<CharacterDevice>& devices);

}  // namespace rota::node
