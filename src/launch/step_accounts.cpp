#include "launch/step_accounts.h"

#include <algorithm>
#include <cstdlib>

#include "model/host_list.h"
#include "model/step_records.h"
#include "os/files.h"
#include "os/processes.h"

namespace rota::launch {
namespace {

// A task may have forked without end.
constexpr std::size_t kMostListedProcesses = 256;

std::uint64_t status_kibibytes(const std::string& status, std::string_view key) {
  const std::size_t at = status.find(key);
  return at == std::string::npos ? 0 : std::strtoull(&status[at + key.size()], nullptr, 10);
}

}  // namespace

StepRecord begin_step_record(const JobSite& site, const Start& order) {
  const StepLayout& layout = order.layout;
  StepRecord step{.number = layout.id, .start = wall_clock()};
  if (layout.first_rank(site.launch.node_index) > 0) return step;
  // Unless it asks for less, a step may use all that its job has on its nodes.
  const bool counted_out = layout.exclusive || layout.cpus_per_task;
  std::vector<std::string> names;
  for (std::size_t node = 0; node < layout.tasks.size(); ++node) {
    if (layout.tasks[node] == 0) continue;
    names.push_back(site.launch.node_names[node]);
    step.tasks += layout.tasks[node];
    step.cpus += counted_out ? layout.tasks[node] * layout.cpus_per_task.value_or(1)
                             : static_cast<std::uint32_t>(site.job().nodes[node].resources.cpus);
  }
  step.name = order.name.substr(0, kMaxStepNameBytes);
  if (std::string nodes = format_host_list(names); nodes.size() <= kMaxStepNodesBytes) {
    step.nodes = std::move(nodes);
  }
  return step;
}

TaskSample sample_task(pid_t process, std::uint32_t rank) {
  TaskSample sample{.rank = rank};
  Usage& usage = sample.usage;
  std::uint64_t resident = 0;
  for (const pid_t member : os::with_descendants({process})) {
    const std::optional<os::ProcessStatus> times = os::process_status(member);
    if (!times) continue;
    usage.user_cpu += times->user_cpu;
    usage.system_cpu += times->system_cpu;
    const std::string status = os::read_file(compose("/proc/{}/status", member)).value_or("");
    resident += status_kibibytes(status, "\nVmRSS:");
    usage.peak_memory_kib =
        std::max({usage.peak_memory_kib, resident, status_kibibytes(status, "\nVmHWM:")});
    if (sample.processes.size() < kMostListedProcesses) sample.processes.push_back(member);
  }
  return sample;
}

}  // namespace rota::launch
