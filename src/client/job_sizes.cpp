#include "client/job_sizes.h"

#include <algorithm>

#include "model/limits.h"
#include "model/text.h"

namespace rota::client {
namespace {

Result<void> settle_tasks(JobSpec& spec) {
  Shape& shape = spec.shape;
  if (!shape.tasks || !shape.min_nodes || !shape.max_nodes) return {};
  const std::uint32_t tasks = *shape.tasks;
  if (tasks < *shape.min_nodes) {
    spec.warnings.push_back(compose("{} cannot use {}, so the job asks for {}",
                                    counted(tasks, "task"), counted(*shape.min_nodes, "node"),
                                    tasks));
    shape.min_nodes = shape.max_nodes = tasks;
  }
  const std::uint64_t per_node = shape.tasks_per_node.value_or(tasks);
  if (per_node * *shape.max_nodes < tasks) {
    return fail("-n {} does not fit {} with --ntasks-per-node={}; write -N {} or -n {}", tasks,
                counted(*shape.max_nodes, "node"), per_node, (tasks + per_node - 1) / per_node,
                per_node * *shape.max_nodes);
  }
  return {};
}

// --ntasks-per-gpu=1 is --gpus-per-task=1, with the tasks that the GPUs call for.
Result<void> pair_tasks_with_gpus(std::optional<std::uint32_t>& gpus, Shape& shape) {
  if (shape.gpus_per_task > 1 || (gpus && shape.tasks.value_or(*gpus) != *gpus) || gpus == 0U) {
    return fail("--ntasks-per-gpu=1 needs as many tasks as GPUs; remove it, or the count of one");
  }
  shape.gpus_per_task = 1;
  if (gpus) shape.tasks = std::exchange(gpus, std::nullopt);
  return {};
}

// With both options, the GPUs of a node say how many tasks it has.
Result<void> settle_gpus_per_task(Shape& shape) {
  if (shape.gpus_per_task == 0 || shape.gpus_per_node == 0) return {};
  const std::uint32_t tasks =
      shape.tasks_per_node.value_or(shape.gpus_per_node / shape.gpus_per_task);
  if (std::uint64_t{tasks} * shape.gpus_per_task != shape.gpus_per_node) {
    return fail("--gpus-per-task={} does not add up to --gpus-per-node={}; give only one of them",
                shape.gpus_per_task, shape.gpus_per_node);
  }
  shape.tasks_per_node = tasks;
  shape.gpus_per_node = 0;
  return {};
}

// The plan gives every node of a job the same number of GPUs, so a total fixes the node count. If
// nothing else does, the cluster may raise it.
Result<void> spread_gpus(std::optional<std::uint32_t> gpus, Shape& shape) {
  if (!gpus) return {};
  const bool by_tasks = shape.tasks && shape.tasks_per_node;
  std::uint64_t nodes =
      shape.min_nodes.value_or(std::max<std::size_t>(1, shape.named_nodes.size()));
  if (!shape.min_nodes && by_tasks) {
    nodes = (*shape.tasks + *shape.tasks_per_node - 1) / *shape.tasks_per_node;
  }
  const std::uint64_t total = *gpus;
  if (!shape.min_nodes && !by_tasks && shape.gpus_per_node == 0) shape.gpus_to_spread = *gpus;
  if (total == 0) return {};
  if (shape.gpus_per_node != 0 && !shape.min_nodes) {
    nodes = std::max<std::uint64_t>(1, total / shape.gpus_per_node);
  }
  const std::uint64_t per_node = (total + nodes - 1) / nodes;
  if (total % nodes != 0 || (shape.gpus_per_node != 0 && shape.gpus_per_node != per_node)) {
    return fail("{} cannot be spread over {} as asked; write -N {} --gpus-per-node={} instead",
                counted(static_cast<std::int64_t>(total), "GPU"),
                counted(static_cast<std::int64_t>(nodes), "node"), nodes, per_node);
  }
  shape.gpus_per_node = static_cast<std::uint32_t>(per_node);
  shape.min_nodes = shape.max_nodes = static_cast<std::uint32_t>(nodes);
  return {};
}

// With the tasks spread evenly over the most nodes that the job may have.
std::uint64_t tasks_on_each_node(const Shape& shape) {
  if (!shape.tasks) return shape.tasks_per_node.value_or(1);
  if (shape.max_nodes) return std::max(1U, *shape.tasks / *shape.max_nodes);
  const std::uint32_t each = shape.tasks_per_node.value_or(1);
  return *shape.tasks % each == 0 ? each : 1;
}

// A job has CPUs only through its tasks, so those of a node are shared out among them.
std::uint64_t cpus_for_each_task(const Shape& shape, std::uint64_t on_node) {
  const std::uint64_t tasks = tasks_on_each_node(shape);
  return (on_node + tasks - 1) / tasks;
}

Result<void> settle_cpus(const JobRequest& request, Shape& shape) {
  std::uint64_t cpus = shape.cpus_per_task.value_or(1);
  if (const std::optional<std::uint64_t> each = request.cpus_per_gpu) {
    cpus = shape.gpus_per_task != 0 ? *each * shape.gpus_per_task
                                    : cpus_for_each_task(shape, *each * shape.gpus_per_node);
  }
  cpus = std::max(cpus, cpus_for_each_task(shape, request.least_cpus));
  if (cpus > kMaxCount) return fail("{} CPUs for a task is past the limit of {}", cpus, kMaxCount);
  if (cpus != shape.cpus_per_task.value_or(1))
    shape.cpus_per_task = static_cast<std::uint32_t>(cpus);
  return {};
}

void settle_memory_per_gpu(Mebibytes each, Shape& shape) {
  shape.memory_per_node.reset();
  shape.memory_per_cpu.reset();
  if (shape.gpus_per_task == 0 || each == 0) {
    shape.memory_per_node = each * shape.gpus_per_node;
    return;
  }
  const Mebibytes cpus = shape.cpus_per_task.value_or(1);
  shape.memory_per_cpu = (each * shape.gpus_per_task + cpus - 1) / cpus;
}

Result<void> settle_shares_of_gpus(const JobRequest& request, Shape& shape) {
  if (request.cpus_per_gpu || request.memory_per_gpu) {
    if (shape.gpus_per_node == 0 && shape.gpus_per_task == 0) {
      return fail("--{} needs GPUs; add --gpus-per-node=1, or remove it",
                  request.cpus_per_gpu ? "cpus-per-gpu" : "mem-per-gpu");
    }
    shape.gpus_to_spread = 0;  // The shares hold only for the number of nodes that is settled.
  }
  if (auto settled = settle_cpus(request, shape); !settled) return settled;
  if (request.memory_per_gpu) settle_memory_per_gpu(*request.memory_per_gpu, shape);
  return {};
}

void require_gpu_type(const std::string& type, Shape& shape) {
  const std::vector<std::string> group{type};
  if (!type.empty() && std::ranges::count(shape.features, group) == 0) {
    shape.features.push_back(group);
  }
}

}  // namespace

Result<void> settle_sizes(const JobRequest& request, JobSpec& spec) {
  Shape& shape = spec.shape;
  std::optional<std::uint32_t> gpus = request.gpus;
  require_gpu_type(request.gpu_type, shape);
  Result<void> settled;
  if (request.task_for_each_gpu) settled = pair_tasks_with_gpus(gpus, shape);
  if (settled) settled = settle_gpus_per_task(shape);
  if (settled) settled = settle_tasks(spec);
  if (settled) settled = spread_gpus(gpus, shape);
  if (settled) settled = settle_shares_of_gpus(request, shape);
  return settled;
}

}  // namespace rota::client
