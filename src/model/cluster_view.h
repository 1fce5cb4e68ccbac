// What anyone may know of a cluster's configuration.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/job_spec.h"

namespace rota {

// The members of QueueSettings that other schedulers have words for.
struct QueueOutline {
  std::string name;
  std::vector<std::string> nodes;  // Empty is all.
  std::vector<std::string> who;    // Empty is everybody.
  Duration default_time{};
  std::optional<Duration> max_time;
  std::optional<std::int32_t> max_nodes;
  std::optional<std::int32_t> max_cpus;
  std::optional<Mebibytes> default_memory;
  std::optional<Mebibytes> max_memory;
  std::optional<std::int32_t> max_running;
  std::optional<std::int32_t> max_queued;
  bool whole_nodes = false;
  std::int32_t priority = 0;
  bool preemptible = false;

  ROTA_FIELDS(name, nodes, who, default_time, max_time, max_nodes, max_cpus, default_memory,
              max_memory, max_running, max_queued, whole_nodes, priority, preemptible)
};

struct ClusterView {
  std::string name;
  std::string release;  // The controller's.
  std::string policy;
  std::vector<QueueOutline> queues;
  std::string default_queue;
  Duration kill_grace{};
  Duration node_timeout{};
  std::optional<Mebibytes> default_memory_per_cpu;
  std::vector<Counted> licenses;
  Dialect pbs = Dialect::Torque;
  JobId last_job{};  // The highest id given so far.

  ROTA_FIELDS(name, release, policy, queues, default_queue, kill_grace, node_timeout,
              default_memory_per_cpu, licenses, pbs, last_job)
};

}  // namespace rota
