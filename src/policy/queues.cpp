#include "policy/queues.h"

#include <algorithm>

#include "model/text.h"
#include "model/time_text.h"

namespace rota::policy {
namespace {

Failure no_such_queue(const Settings& settings, const std::string& name) {
  std::vector<std::string> names;
  names.reserve(settings.queues.size());
  for (const QueueSettings& queue : settings.queues) names.push_back(queue.name);
  return fail(ErrorKind::NotFound, "there is no queue '{}'; use -p {} (the queues are {})",
              printable(name), nearest_word(name, names).value_or(settings.default_queue),
              join(names, ", "));
}

Failure too_long(const Settings& settings, const QueueSettings& queue, Duration limit) {
  const auto roomier = std::ranges::find_if(settings.queues, [limit](const QueueSettings& other) {
    return other.max_time.value_or(limit) >= limit;
  });
  return fail("-t {0} is more than the queue {1} allows; use -t {2}{3}", format_duration(limit),
              queue.name, format_duration(queue.max_time.value_or(limit)),
              roomier == settings.queues.end() ? "" : ", or -p " + roomier->name);
}

}  // namespace

Result<std::vector<std::string>> apply_queue(const Settings& settings, JobSpec& spec) {
  if (spec.queue.empty()) spec.queue = settings.default_queue;
  const QueueSettings* queue = find_queue(settings, spec.queue);
  if (queue == nullptr) return no_such_queue(settings, spec.queue);
  spec.ccm = spec.ccm || queue->ccm;

  std::vector<std::string> remarks;
  if (!spec.limit) {
    spec.limit = std::min(queue->default_time, queue->max_time.value_or(queue->default_time));
    remarks.push_back(
        compose("no time limit was given, so the queue's default of {} applies; "
                "set one with -t",
                format_duration(*spec.limit)));
  }
  if (queue->max_time && *spec.limit > *queue->max_time) {
    return too_long(settings, *queue, *spec.limit);
  }
  return remarks;
}

const QueueSettings* find_queue(const Settings& settings, const std::string& name) {
  const auto queue = std::ranges::find(settings.queues, name, &QueueSettings::name);
  return queue == settings.queues.end() ? nullptr : &*queue;
}

Result<void> check_size(const QueueSettings& queue, const JobSize& size) {
  if (queue.max_nodes && size.nodes > *queue.max_nodes) {
    return fail("the queue {0} allows a job {1}; use -N {2}, or another queue", queue.name,
                counted(*queue.max_nodes, "node"), *queue.max_nodes);
  }
  if (queue.max_tasks && size.tasks > *queue.max_tasks) {
    return fail("the queue {0} allows a job {1}; use -n {2}, or another queue", queue.name,
                counted(*queue.max_tasks, "task"), *queue.max_tasks);
  }
  if (queue.max_memory && size.memory_per_node > *queue.max_memory) {
    return fail(
        "the queue {0} allows a job {1} of memory on a node; use --mem {1}, or another queue",
        queue.name, format_memory(*queue.max_memory));
  }
  return {};
}

}  // namespace rota::policy
