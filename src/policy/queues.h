// What a job's queue gives it and allows it.
#pragma once

#include <string>
#include <vector>

#include "policy/people.h"

namespace rota::policy {

const QueueSettings* find_queue(const Settings& settings, const std::string& name);
// How a refusal names one of its keys: "max_time of the queue batch (line 9 of the configuration)".
std::string queue_rule(const Settings& settings, const QueueSettings& queue, std::string_view key);
bool may_use(const Settings& settings, const QueueSettings& queue, const Person& person);
// The feature of the nodes that a queue is kept to. No configured feature can have such a name.
inline std::string queue_feature(const std::string& queue) { return "%queue " + queue; }

// Fills in the queue and its defaults for the job's size.
Result<void> apply_queue(const Settings& settings, JobSpec& spec,
                         std::vector<std::string>& remarks);
Result<void> check_access(const Settings& settings, const QueueSettings& queue,
                          const Person& person);

// The limit of a job that gives none.
Duration default_limit(const QueueSettings& queue);
// The longest that one run of a job may take.
inline Duration slice_of(const JobSpec& spec) {
  const Duration limit = spec.limit.value_or(Duration::zero());
  return std::min(limit, spec.quantum.value_or(limit));
}

// How a job's options can be changed so that it takes so many nodes.
struct NodeOptions {
  bool counts_nodes = true;     // It has -N.
  std::int64_t tasks_each = 0;  // It has -n, and so many fit on a node.

  std::string text(std::int64_t nodes) const;
};

// What a job asks for once its defaults are filled in.
struct JobSize {
  std::int64_t nodes = 0;
  std::int64_t tasks = 0;
  std::int64_t cpus = 0;
  Mebibytes memory_per_node = 0;  // On its fullest node.
  NodeOptions node_options;
  std::string less_memory;  // What would bring it within the queue's max_memory.
};
Result<void> check_size(const Settings& settings, const QueueSettings& queue, const JobSize& size);
Duration longest_in(const QueueSettings& queue);
// With `may_move` a refusal may name another queue.
Result<void> check_time(const Settings& settings, const JobSpec& spec, const Person& person,
                        bool may_move = true);

}  // namespace rota::policy
