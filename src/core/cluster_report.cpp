#include "core/cluster_report.h"

#include "model/version.h"

namespace rota::core {
namespace {

QueueOutline outline_of(const QueueSettings& queue) {
  return {.name = queue.name,
          .nodes = queue.nodes,
          .who = queue.who,
          .default_time = std::min(queue.default_time, queue.max_time.value_or(queue.default_time)),
          .max_time = queue.max_time,
          .max_nodes = queue.max_nodes,
          .max_cpus = queue.max_cpus,
          .default_memory = queue.default_memory,
          .max_memory = queue.max_memory,
          .max_running = queue.max_running,
          .max_queued = queue.max_queued,
          .whole_nodes = queue.whole_nodes,
          .priority = queue.priority,
          .preemptible = queue.preemptible.value_or(false)};
}

}  // namespace

ClusterView view_of_cluster(const Cluster& cluster) {
  const Settings& settings = cluster.settings;
  ClusterView view{.name = settings.cluster_name,
                   .release = std::string{version()},
                   .policy = std::string{policy_name(settings.planner.policy)},
                   .default_queue = settings.default_queue,
                   .kill_grace = settings.kill_grace,
                   .node_timeout = settings.node_timeout,
                   .default_memory_per_cpu = settings.default_memory_per_cpu,
                   .licenses = settings.licenses,
                   .pbs = settings.compatibility.pbs,
                   .last_job = cluster.jobs.last_id()};
  for (const QueueSettings& queue : settings.queues) view.queues.push_back(outline_of(queue));
  return view;
}

}  // namespace rota::core
