// finish_spec(): what can be settled, and refused, without asking the cluster.
#include <algorithm>

#include "client/job_options.h"
#include "client/job_places.h"
#include "model/limits.h"
#include "model/text.h"

namespace rota::client {
namespace {

Result<void> check_sizes(const JobSpec& spec) {
  struct Bounded {
    std::string_view what;
    std::size_t size;
    std::size_t limit;
  };
  const std::initializer_list<Bounded> texts = {
      {"the job's name", spec.name.size(), kMaxNameBytes},
      {"the comment", spec.comment.size(), kMaxNameBytes},
      {"the queue's name", spec.queue.size(), kMaxNameBytes},
      {"the network's name", spec.shape.network.size(), kMaxNameBytes},
      {"the path of --before-job", spec.before_hook.size(), kMaxPathBytes},
      {"the path of --after-job", spec.after_hook.size(), kMaxPathBytes},
      {"the working folder's path", spec.directory.size(), kMaxPathBytes},
      {"the input path", spec.input.size(), kMaxPathBytes},
      {"the output path", spec.output.size(), kMaxPathBytes},
      {"the error path", spec.error.size(), kMaxPathBytes},
  };
  for (const Bounded& text : texts) {
    if (text.size > text.limit) {
      return fail("{} has {} bytes; shorten it to the limit of {}", text.what, text.size,
                  text.limit);
    }
  }
  return {};
}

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

Result<void> check_named_nodes(const Shape& shape) {
  if (shape.max_nodes && shape.named_nodes.size() > *shape.max_nodes) {
    return fail("-w names {0} nodes, but -N allows {1}; write -N {0}", shape.named_nodes.size(),
                *shape.max_nodes);
  }
  std::vector<std::string_view> excluded(shape.excluded_nodes.begin(), shape.excluded_nodes.end());
  std::sort(excluded.begin(), excluded.end());
  for (const std::string& name : shape.named_nodes) {
    if (std::binary_search(excluded.begin(), excluded.end(), name)) {
      return fail("-w asks for {} and -x excludes it; remove it from one of them", name);
    }
  }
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
Result<void> spread_gpus(const JobRequest& request, Shape& shape) {
  if (!request.gpus) return {};
  const bool by_tasks = shape.tasks && shape.tasks_per_node;
  std::uint64_t nodes =
      shape.min_nodes.value_or(std::max<std::size_t>(1, shape.named_nodes.size()));
  if (!shape.min_nodes && by_tasks) {
    nodes = (*shape.tasks + *shape.tasks_per_node - 1) / *shape.tasks_per_node;
  }
  const std::uint64_t total = *request.gpus;
  if (!shape.min_nodes && !by_tasks && shape.gpus_per_node == 0)
    shape.gpus_to_spread = *request.gpus;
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

// Warnings and the command are for people, so they are cut rather than refused.
void shorten_notes(JobSpec& spec) {
  constexpr std::size_t kMaxWarnings = 32;
  const auto shorten = [](std::string& text) {
    if (text.size() > kMaxNameBytes) text = text.substr(0, kMaxNameBytes - 3) + "...";
  };
  std::vector<std::string> kept;
  for (std::string& warning : spec.warnings) {
    shorten(warning);
    if (kept.size() < kMaxWarnings && std::find(kept.begin(), kept.end(), warning) == kept.end()) {
      kept.push_back(std::move(warning));
    }
  }
  spec.warnings = std::move(kept);
  shorten(spec.command);
}

}  // namespace

Result<JobSpec> finish_spec(const JobRequest& request) {
  JobSpec spec = request.spec;
  Result<void> checked = check_sizes(spec);
  if (checked) checked = settle_gpus_per_task(spec.shape);
  if (checked) checked = settle_tasks(spec);
  if (checked) checked = check_named_nodes(spec.shape);
  if (checked) checked = spread_gpus(request, spec.shape);
  if (checked) checked = settle_places(request, spec);
  if (!checked) return pass_on(checked);
  shorten_notes(spec);
  return spec;
}

}  // namespace rota::client
