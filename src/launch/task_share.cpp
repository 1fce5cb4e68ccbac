#include "launch/task_share.h"

#include <algorithm>

#include "model/text.h"

namespace rota::launch {

Environment task_share_variables(const JobSite& site, const Start& order,
                                 const DeviceDealer::Hand& devices) {
  const NodeShare& share = site.share();
  const StepLayout& layout = order.layout;
  Environment variables = devices ? device_variables(site, *devices) : Environment{};
  if (layout.exclusive) {
    const std::int64_t cpus =
        std::int64_t{layout.tasks[site.launch.node_index]} * layout.cpus_per_task.value_or(1);
    variables.push_back(
        compose("SLURM_CPUS_ON_NODE={}", std::min<std::int64_t>(cpus, share.resources.cpus)));
  }
  std::vector<std::string> gpus;
  for (std::uint32_t place = 0; place < share.gpu_indices.size(); ++place) {
    if (!devices || !order.tasks_share_gpus || std::ranges::count(*devices, place) > 0)
      gpus.push_back(std::to_string(share.gpu_indices[place]));
  }
  if (!gpus.empty()) {
    variables.push_back("SLURM_STEP_GPUS=" + join(gpus, ","));
    variables.push_back(compose("SLURM_GPUS_ON_NODE={}", gpus.size()));
  }
  return overlay(std::move(variables), order.variables);
}

}  // namespace rota::launch
