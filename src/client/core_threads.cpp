#include "client/core_threads.h"

#include <algorithm>

#include "client/option_values.h"
#include "model/annotations.h"
#include "model/text.h"

namespace rota::client {
namespace {

// 0 if the option was not given.
std::uint64_t noted_count(const JobSpec& spec, std::string_view option) {
  const std::string* value = find_annotation(spec, option);
  return value != nullptr ? parse_unsigned(*value).value_or(0) : 0;
}

Result<void> set_hint(JobSpec& spec, std::string_view text) {
  const std::string hint = lower_case(text);
  if (hint == "memory_bound")
    return fail("Rota does not support one core of each socket; use srun --cpu-bind=sockets");
  if (hint != "multithread" && hint != "nomultithread" && hint != "compute_bound") {
    return fail("{} is not a hint; write nomultithread, compute_bound or multithread",
                in_quotes(text));
  }
  spec.one_thread_per_core = hint != "multithread";
  set_annotation(spec, "threads-per-core", spec.one_thread_per_core ? "1" : "");
  set_annotation(spec, "hint", hint);
  return {};
}

Result<void> set_threads_per_core(JobSpec& spec, std::string_view text) {
  return parse_count(text).map([&spec](std::uint32_t threads) {
    spec.one_thread_per_core = threads == 1;
    set_annotation(spec, "hint", "");
    set_annotation(spec, "threads-per-core", std::to_string(threads));
  });
}

Result<void> set_tasks_per_core(JobSpec& spec, std::string_view text) {
  return parse_count(text).map([&spec](std::uint32_t tasks) {
    set_annotation(spec, "ntasks-per-core", std::to_string(tasks));
  });
}

bool leaves_threads_idle(const JobSpec& spec) {
  return spec.one_thread_per_core ||
         (noted_count(spec, "ntasks-per-core") == 1 && spec.shape.cpus_per_task.value_or(1) == 1);
}

// The one that leaves threads idle, as it was typed.
std::string idling_option(const JobSpec& spec) {
  if (!spec.one_thread_per_core) return "--ntasks-per-core=1";
  const std::string* hint = find_annotation(spec, "hint");
  return hint != nullptr ? "--hint=" + *hint : "--threads-per-core=1";
}

bool may_get(const Shape& shape, const QueueOutline& queue, const NodeView& node) {
  const auto is_in = [&node](const std::vector<std::string>& names) {
    return std::ranges::find(names, node.name) != names.end();
  };
  const auto has_one = [&node](const std::vector<std::string>& group) {
    return std::ranges::find_first_of(group, node.features) != group.end();
  };
  const bool all_named = shape.max_nodes && shape.named_nodes.size() >= *shape.max_nodes;
  return (queue.nodes.empty() || is_in(queue.nodes)) && !is_in(shape.excluded_nodes) &&
         (!all_named || is_in(shape.named_nodes)) && std::ranges::all_of(shape.features, has_one);
}

// However the cluster lays the tasks out.
std::int64_t most_tasks_on_a_node(const Shape& shape) {
  if (!shape.tasks) return shape.tasks_per_node.value_or(1);
  const std::uint32_t elsewhere = std::min(shape.min_nodes.value_or(1), *shape.tasks) - 1;
  return std::min(shape.tasks_per_node.value_or(*shape.tasks), *shape.tasks - elsewhere);
}

Result<void> check_idle_threads(const JobSpec& spec, bool whole_nodes, const NodeView& node) {
  const std::int64_t threads = node.threads_per_core;
  const std::int64_t cpus = spec.shape.cpus_per_task.value_or(1);
  if (!whole_nodes) {
    return fail(
        "{0}: a core of {1} has {2} threads, and Rota gives out threads; add --exclusive, or "
        "write -c {3} in its place, so that each task has {4}",
        idling_option(spec), node.name, threads, cpus * threads, counted(cpus, "core"));
  }
  const std::int64_t cores = node.total.cpus / threads;
  if (most_tasks_on_a_node(spec.shape) * cpus <= cores) return {};
  if (cpus > cores) {
    return fail("{}: {} has {}, too few for -c {}; ask for fewer", idling_option(spec), node.name,
                counted(cores, "core"), cpus);
  }
  return fail("{}: {} has {}, and could get more tasks than fit; write --ntasks-per-node={}",
              idling_option(spec), node.name, counted(cores, "core"), cores / cpus);
}

Result<void> check_on_node(const JobSpec& spec, bool whole_nodes, const NodeView& node) {
  const std::uint32_t threads = node.threads_per_core;
  if (const std::uint64_t asked = noted_count(spec, "threads-per-core");
      asked > 1 && asked != threads) {
    return fail("--threads-per-core={}: a core of {} has {}; remove it, or select nodes with -C",
                asked, node.name, counted(threads, "thread"));
  }
  if (threads <= 1) return {};
  if (leaves_threads_idle(spec)) return check_idle_threads(spec, whole_nodes, node);
  const std::uint64_t tasks = noted_count(spec, "ntasks-per-core");
  if (tasks == 0 || tasks >= threads || spec.shape.cpus_per_task.value_or(1) % threads == 0)
    return {};
  return fail("--ntasks-per-core={0}: a core of {1} has {2} threads; make -c a multiple of {2}",
              tasks, node.name, threads);
}

}  // namespace

void add_thread_options(std::vector<Option>& table, JobSpec& spec) {
  const auto with = [&spec](Result<void> (*set)(JobSpec&, std::string_view)) {
    return [&spec, set](std::string_view text) { return set(spec, text); };
  };
  table.insert(table.end(), {{"hint", 0, "HINT", "", with(set_hint)},
                             {"threads-per-core", 0, "COUNT", "", with(set_threads_per_core)},
                             {"ntasks-per-core", 0, "COUNT", "", with(set_tasks_per_core)}});
}

Result<void> check_core_threads(Connection& cluster, const JobSpec& spec) {
  if (!spec.one_thread_per_core && noted_count(spec, "threads-per-core") == 0 &&
      noted_count(spec, "ntasks-per-core") == 0) {
    return {};
  }
  const Result<ClusterView> outline = cluster.call<ClusterView>(wire::ClusterRequest{});
  const Result<std::vector<NodeView>> nodes = outline ? cluster.nodes() : pass_on(outline);
  if (!nodes) return pass_on(nodes);
  const std::string& name = spec.queue.empty() ? outline->default_queue : spec.queue;
  const auto queue = std::ranges::find(outline->queues, name, &QueueOutline::name);
  if (queue == outline->queues.end()) return {};  // The cluster has the words for that.
  const bool whole_nodes = queue->whole_nodes || spec.shape.sharing != Sharing::PartNode;
  for (const NodeView& node : *nodes) {
    const Result<void> checked = check_on_node(spec, whole_nodes, node);
    if (!checked && may_get(spec.shape, *queue, node)) return checked;
  }
  return {};
}

bool step_leaves_threads_idle(const JobSpec& step, const JobSpec& job) {
  const bool has_own = find_annotation(step, "hint") != nullptr ||
                       noted_count(step, "threads-per-core") != 0 ||
                       noted_count(step, "ntasks-per-core") != 0;
  return leaves_threads_idle(has_own ? step : job);
}

}  // namespace rota::client
