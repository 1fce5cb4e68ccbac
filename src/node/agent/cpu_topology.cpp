// The one use of hwloc, in a file of its own so that the supervisor does not link it.
#include <hwloc.h>

#include <algorithm>
#include <map>
#include <memory>

#include "node/agent/cpu_choice.h"

namespace rota::node {

std::vector<Cpu> detect_cpus() {
  hwloc_topology_t topology = nullptr;
  if (::hwloc_topology_init(&topology) != 0) return {};
  const auto destroy = [](hwloc_topology_t loaded) { ::hwloc_topology_destroy(loaded); };
  const std::unique_ptr<hwloc_topology, decltype(destroy)> owner{topology, destroy};
  ::hwloc_topology_set_flags(
      topology, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM | HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING);
  if (::hwloc_topology_load(topology) != 0) return {};
  std::vector<Cpu> cpus;
  hwloc_obj_t thread = nullptr;
  while ((thread = ::hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, thread)) != nullptr) {
    const hwloc_obj* core = ::hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, thread);
    cpus.push_back({.number = thread->os_index,
                    .core = (core != nullptr ? core : thread)->logical_index,
                    .domain = static_cast<std::uint32_t>(::hwloc_bitmap_first(thread->nodeset))});
  }
  return cpus;
}

std::uint32_t threads_per_core(const std::vector<Cpu>& cpus) {
  std::map<std::uint32_t, std::uint32_t> threads;
  std::uint32_t most = 1;
  for (const Cpu& cpu : cpus) most = std::max(most, ++threads[cpu.core]);
  return most;
}

}  // namespace rota::node
