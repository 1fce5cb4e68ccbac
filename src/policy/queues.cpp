#include "policy/queues.h"

#include <algorithm>

#include "model/limits.h"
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

// It takes whatever the others do, if the time allows.
bool is_general(const QueueSettings& queue) {
  return !queue.max_nodes && !queue.max_tasks && !queue.max_cpus && !queue.max_memory &&
         queue.nodes.empty() && !queue.urgent && !queue.sealed;
}

}  // namespace

const QueueSettings* find_queue(const Settings& settings, const std::string& name) {
  const auto queue = std::ranges::find(settings.queues, name, &QueueSettings::name);
  return queue == settings.queues.end() ? nullptr : &*queue;
}

std::string queue_rule(const Settings& settings, const QueueSettings& queue, std::string_view key) {
  return compose("{} of the queue {}{}", key, queue.name,
                 cite(settings, compose("queues.{}.{}", queue.name, key)));
}

bool may_use(const Settings& settings, const QueueSettings& queue, const Person& person) {
  return queue.who.empty() || among(settings, queue.who, person);
}

Result<void> apply_queue(const Settings& settings, JobSpec& spec,
                         std::vector<std::string>& remarks) {
  if (spec.queue.empty()) spec.queue = settings.default_queue;
  const QueueSettings* queue = find_queue(settings, spec.queue);
  if (queue == nullptr) return no_such_queue(settings, spec.queue);
  spec.ccm = spec.ccm || queue->ccm;

  Shape& shape = spec.shape;
  const bool sized =
      shape.min_nodes || shape.tasks || !shape.named_nodes.empty() || shape.gpus_to_spread != 0;
  if (queue->default_nodes && !sized) shape.min_nodes = shape.max_nodes = *queue->default_nodes;
  if (queue->whole_nodes && shape.sharing == Sharing::TimeShared) {
    return fail("{} rules out time-sharing; leave --shared out, or use another queue",
                queue_rule(settings, *queue, "whole_nodes"));
  }
  if (queue->whole_nodes &&
      std::exchange(shape.sharing, Sharing::Exclusive) != Sharing::Exclusive) {
    remarks.push_back(compose("the queue {} gives, and charges for, whole nodes", queue->name));
  }
  if (shape.sharing == Sharing::PartNode && !shape.memory_per_node && !shape.memory_per_cpu) {
    shape.memory_per_node = queue->default_memory;
  }
  return {};
}

Result<void> check_access(const Settings& settings, const QueueSettings& queue,
                          const Person& person) {
  if (may_use(settings, queue, person)) return {};
  std::vector<std::string> open;
  for (const QueueSettings& other : settings.queues) {
    if (may_use(settings, other, person)) open.push_back(other.name);
  }
  return fail(ErrorKind::Denied, "{} does not name {}; {}", queue_rule(settings, queue, "who"),
              printable(person.name),
              open.empty() ? "ask an admin" : "use -p " + join(open, " or -p "));
}

Duration longest_in(const QueueSettings& queue) {
  return std::min<Duration>(queue.max_time.value_or(kMaxDuration),
                            queue.hours.empty() ? kMaxDuration : longest_stretch(queue.hours));
}

std::string NodeOptions::text(std::int64_t nodes) const {
  if (tasks_each == 0) return compose("-N {}", nodes);
  return compose("{}-n {}", counts_nodes ? compose("-N {} ", nodes) : "", nodes * tasks_each);
}

Duration default_limit(const QueueSettings& queue) {
  return std::min(queue.default_time, longest_in(queue));
}

Result<void> check_size(const Settings& settings, const QueueSettings& queue, const JobSize& size) {
  const auto refuse = [&](std::string_view key, const std::string& most, const std::string& cure) {
    return fail("{} allows a job {}; {}, or another queue", queue_rule(settings, queue, key), most,
                cure);
  };
  for (const auto& [key, most] :
       {std::pair{"max_nodes", queue.max_nodes}, {"max_running_nodes", queue.max_running_nodes}}) {
    if (most && size.nodes > *most)
      return refuse(key, counted(*most, "node"), "use " + size.node_options.text(*most));
  }
  if (queue.max_tasks && size.tasks > *queue.max_tasks) {
    return refuse("max_tasks", counted(*queue.max_tasks, "task"),
                  compose("use -n {}", *queue.max_tasks));
  }
  if (queue.max_cpus && size.cpus > *queue.max_cpus) {
    return refuse("max_cpus", counted(*queue.max_cpus, "CPU"),
                  compose("use fewer than the {} that it would hold", size.cpus));
  }
  if (queue.max_memory && size.memory_per_node > *queue.max_memory) {
    const std::string most = format_memory(*queue.max_memory);
    return refuse("max_memory", most + " of memory on a node", size.less_memory);
  }
  return {};
}

Result<void> check_time(const Settings& settings, const JobSpec& spec, const Person& person,
                        bool may_move) {
  const QueueSettings& queue = *find_queue(settings, spec.queue);
  const Duration slice = slice_of(spec);
  const Duration longest = longest_in(queue);
  if (slice <= longest) return {};
  const auto roomier = std::ranges::find_if(settings.queues, [&](const QueueSettings& other) {
    return may_move && is_general(other) && longest_in(other) >= slice &&
           may_use(settings, other, person);
  });
  return fail("{0} {1} is more than {2} allows; use {0} {3}{4}", spec.quantum ? "--quantum" : "-t",
              format_duration(slice),
              queue_rule(settings, queue, queue.max_time == longest ? "max_time" : "hours"),
              format_duration(longest),
              roomier == settings.queues.end() ? "" : ", or -p " + roomier->name);
}

}  // namespace rota::policy
