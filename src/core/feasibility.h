// Refuses a job that the cluster could never run, and names the nearest one that it could.
#pragma once

#include "core/cluster.h"

namespace rota::core {

// Nodes that are down count, since they may come back.
Result<void> check_feasible(const Cluster& cluster, const Shape& shape, Mebibytes memory_per_cpu);

// The largest value in [least, most] that passes, given that `least` does and that passing values
// come before failing ones.
template <typename Passes>
std::int64_t largest_passing(std::int64_t least, std::int64_t most, Passes passes) {
  while (least < most) {
    const std::int64_t middle = most - (most - least) / 2;
    if (passes(middle)) {
      least = middle;
    } else {
      most = middle - 1;
    }
  }
  return least;
}

}  // namespace rota::core
