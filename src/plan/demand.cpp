#include "plan/demand.h"

#include <algorithm>

#include "model/limits.h"

namespace rota::plan {
namespace {

std::int32_t narrow(std::uint64_t count) {
  return static_cast<std::int32_t>(std::min<std::uint64_t>(count, kMaxCount));
}

void size_nodes_and_tasks(Demand& demand, const Shape& shape) {
  const std::uint64_t nodes =
      std::max<std::uint64_t>(shape.min_nodes.value_or(1), shape.named_nodes.size());
  const std::uint64_t each = shape.tasks_per_node.value_or(1);
  demand.spread = shape.min_nodes.has_value() || !shape.named_nodes.empty();
  if (!shape.tasks) {
    demand.tasks = narrow(nodes * each);
    demand.min_nodes = demand.max_nodes = narrow(nodes);
    demand.max_tasks_per_node = narrow(each);
    return;
  }
  demand.tasks = narrow(*shape.tasks);
  demand.min_nodes = std::min(narrow(nodes), demand.tasks);
  demand.max_nodes = std::min(narrow(shape.max_nodes.value_or(*shape.tasks)), demand.tasks);
  demand.max_tasks_per_node = narrow(shape.tasks_per_node.value_or(*shape.tasks));
}

}  // namespace

Resources Demand::on_node(std::int32_t task_count) const {
  return per_node + Resources{per_task.cpus * task_count, per_task.gpus * task_count,
                              per_task.memory * task_count};
}

std::int32_t Demand::tasks_in(const Resources& room) const {
  if (!per_node.fits_in(room)) return 0;
  const Resources rest = room - per_node;
  std::int64_t count = std::min(max_tasks_per_node, rest.cpus / per_task.cpus);
  if (per_task.gpus > 0) count = std::min<std::int64_t>(count, rest.gpus / per_task.gpus);
  if (per_task.memory > 0) count = std::min(count, rest.memory / per_task.memory);
  return static_cast<std::int32_t>(count);
}

Time Demand::first_start_from(Time time) const {
  time = std::max(time, not_before);
  std::optional<Time> give_up;
  for (std::size_t agreed = 0, turn = 0; agreed < windows.size(); ++turn) {
    const Time start = windows[turn % windows.size()]->first_start_from(time, length - spill);
    if (turn + 1 == windows.size()) give_up = start + Timetable::kCycle;
    if (start >= give_up.value_or(kNever) || start >= kNever) return kNever;
    agreed = start == time ? agreed + 1 : 1;
    time = start;
  }
  return time;
}

std::optional<Time> Demand::last_start_until(Time time) const {
  std::optional<Time> give_up;
  for (std::size_t agreed = 0, turn = 0; agreed < windows.size(); ++turn) {
    const auto start = windows[turn % windows.size()]->last_start_until(time, length - spill);
    if (!start || start < give_up) return std::nullopt;
    if (turn + 1 == windows.size()) give_up = *start - Timetable::kCycle;
    agreed = start == time ? agreed + 1 : 1;
    time = *start;
  }
  return time < not_before ? std::nullopt : std::optional{time};
}

Demand make_demand(const Shape& shape, Mebibytes default_memory_per_cpu) {
  Demand demand{.sharing = shape.sharing,
                .features = shape.features,
                .named_nodes = shape.named_nodes,
                .excluded_nodes = shape.excluded_nodes,
                .counters = shape.licenses};
  size_nodes_and_tasks(demand, shape);
  demand.per_task.cpus = narrow(shape.cpus_per_task.value_or(1));
  demand.per_task.gpus = narrow(shape.gpus_per_task);
  demand.per_node.gpus = narrow(shape.gpus_per_node);
  demand.per_node.scratch = shape.scratch_per_node;
  if (!shape.network.empty()) demand.features.push_back({network_feature(shape.network)});
  if (shape.memory_per_node) {
    demand.per_node.memory = *shape.memory_per_node;
  } else {
    // Whole-node jobs get the node's memory, or share it, so the default has no say there.
    const Mebibytes fallback = shape.sharing == Sharing::PartNode ? default_memory_per_cpu : 0;
    demand.per_task.memory = shape.memory_per_cpu.value_or(fallback) * demand.per_task.cpus;
  }
  // Nobody else can use a node whose memory is all taken.
  if (shape.memory_per_node == 0) demand.sharing = Sharing::Exclusive;
  return demand;
}

}  // namespace rota::plan
