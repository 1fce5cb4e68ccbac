#include "core/limits.h"

#include <algorithm>
#include <limits>

#include "core/device_limits.h"
#include "model/text.h"
#include "policy/allowances.h"
#include "policy/queues.h"

namespace rota::core {
namespace {

std::vector<LimitCounter> limits_on(const Settings& settings, const Job& job) {
  std::vector<LimitCounter> limits = device_counters(settings, job);
  const QueueSettings* queue = policy::find_queue(settings, job.spec->queue);
  if (queue == nullptr) return limits;
  const auto name = [queue](std::string_view key) {
    return compose("%{} of the queue {}", key, queue->name);
  };
  if (queue->max_running)
    limits.push_back(
        {name("max_running"), *queue->max_running, Measure::Jobs, WaitReason::QueueLimit});
  if (queue->max_running_nodes) {
    limits.push_back({name("max_running_nodes"), *queue->max_running_nodes, Measure::Nodes,
                      WaitReason::QueueLimit});
  }
  if (queue->max_running_per_user) {
    limits.push_back({compose("{} (as {})", name("max_running_per_user"), job.owner.name),
                      *queue->max_running_per_user, Measure::Jobs, WaitReason::UserLimit});
  }
  if (const Right* right =
          policy::right_with(settings, policy::owner_of(job), &Right::max_running)) {
    limits.push_back(
        {compose("%max_running in the rights of {} (as {})", right->who, job.owner.name),
         *right->max_running, Measure::Jobs, WaitReason::UserLimit});
  }
  return limits;
}

// An empty `queue` or `user` is any.
std::int64_t waiting_in(const Cluster& cluster, const std::string& queue,
                        std::optional<UserId> user) {
  std::int64_t count = 0;
  for (const auto& [name, by_user] : cluster.waiting_counts) {
    if (!queue.empty() && name != queue) continue;
    for (const auto& [owner, jobs] : by_user) count += user.value_or(owner) == owner ? jobs : 0;
  }
  for (const auto& entry : cluster.arrays) {
    const Job& array = cluster.jobs.at(entry.first);
    if ((queue.empty() || array.spec->queue == queue) &&
        user.value_or(array.owner.uid) == array.owner.uid) {
      count += static_cast<std::int64_t>(array.array->unborn.size());
    }
  }
  return count;
}

Failure too_many_waiting(const std::string& rule, std::int32_t most, std::int64_t waiting) {
  const std::string cure = waiting < most
                               ? compose("submit at most {} now", counted(most - waiting, "task"))
                               : "submit it when some have started";
  return fail(ErrorKind::Denied, "{} lets {} wait, and {} already; {}", rule, counted(most, "job"),
              waiting == 1 ? "1 does" : compose("{} do", waiting), cure);
}

}  // namespace

void demand_limits(const Settings& settings, const Job& job, plan::Demand& demand) {
  for (LimitCounter& limit : limits_on(settings, job)) {
    std::int64_t count = 1;
    if (limit.measure == Measure::Nodes) count = demand.max_nodes;
    if (limit.measure == Measure::Devices) count = most_devices(demand);
    // A job that was accepted before its limit was lowered runs alone.
    demand.counters.push_back(
        {std::move(limit.name),
         static_cast<std::int32_t>(std::min<std::int64_t>(count, limit.capacity))});
  }
}

void open_limits(Cluster& cluster, const Job& job) {
  for (LimitCounter& limit : limits_on(cluster.settings, job)) {
    cluster.planner.set_counter(limit.name, limit.capacity, PromiseCause::AdminChange);
    cluster.limit_counters.insert(std::move(limit.name));
  }
}

void lift_limits(Cluster& cluster) {
  for (const std::string& name : std::exchange(cluster.limit_counters, {}))
    cluster.planner.remove_counter(name);
}

std::optional<LimitCounter> find_limit(const Settings& settings, const Job& job,
                                       const std::string& name) {
  for (LimitCounter& limit : limits_on(settings, job)) {
    if (limit.name == name) return std::move(limit);
  }
  return std::nullopt;
}

void count_waiting(Cluster& cluster, const Job& job, int sign) {
  if (job.state == JobState::Pending && !job.array)
    cluster.waiting_counts[job.spec->queue][job.owner.uid] += sign;
}

Result<void> check_waiting(const Cluster& cluster, const Job& job, std::int64_t tasks, bool moved) {
  const Settings& settings = cluster.settings;
  const QueueSettings& queue = *policy::find_queue(settings, job.spec->queue);
  const auto check = [&](std::int32_t most, const std::string& in, std::optional<UserId> user,
                         const std::string& rule) -> Result<void> {
    const std::int64_t waiting = waiting_in(cluster, in, user);
    if (waiting + tasks <= most) return {};
    return too_many_waiting(rule, most, waiting);
  };
  Result<void> allowed;
  if (queue.max_queued) {
    allowed = check(*queue.max_queued, queue.name, std::nullopt,
                    policy::queue_rule(settings, queue, "max_queued"));
  }
  if (allowed && queue.max_queued_per_user) {
    allowed = check(*queue.max_queued_per_user, queue.name, job.owner.uid,
                    policy::queue_rule(settings, queue, "max_queued_per_user"));
  }
  const Right* right = policy::right_with(settings, policy::owner_of(job), &Right::max_queued);
  if (!allowed || moved || right == nullptr) return allowed;
  return check(*right->max_queued, {}, job.owner.uid,
               compose("max_queued in the rights of {}{}", right->who,
                       cite(settings, policy::path_of(settings, *right) + ".max_queued")));
}

}  // namespace rota::core
