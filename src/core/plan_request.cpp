#include "core/plan_request.h"

#include <algorithm>

#include "core/arrays.h"
#include "core/books.h"
#include "core/device_limits.h"
#include "core/fair_share.h"
#include "core/limits.h"
#include "core/reservations.h"
#include "core/sealing.h"
#include "policy/priority.h"
#include "policy/queues.h"

namespace rota::core {
namespace {

// A job whose number of nodes is open must keep to its limits however it is placed.
void limit_size(const Terms& terms, plan::Demand& demand) {
  if (terms.max_nodes != 0)
    demand.max_nodes = std::clamp(terms.max_nodes, demand.min_nodes, demand.max_nodes);
  if (terms.max_memory != 0 && demand.per_task.memory > 0) {
    demand.max_tasks_per_node = static_cast<std::int32_t>(std::clamp<std::int64_t>(
        terms.max_memory / demand.per_task.memory, 1, demand.max_tasks_per_node));
  }
}

double part_of_cluster(const Cluster& cluster, const plan::Demand& demand) {
  const double cpus = static_cast<double>(demand.tasks) * demand.per_task.cpus /
                      std::max(1.0, static_cast<double>(cluster.cpus_in_all));
  const double nodes = demand.min_nodes / std::max(1.0, static_cast<double>(cluster.nodes.size()));
  return std::min(1.0, demand.sharing == Sharing::Exclusive ? std::max(cpus, nodes) : cpus);
}

// The points that `time` of waiting earns, in the planner's units.
std::int64_t age_units(const Settings& settings, Duration time) {
  if (!policy::weighs_site_terms(settings)) return 0;
  constexpr std::int64_t kTicksPerUnit = Duration{std::chrono::hours{1}}.count() / kPriorityScale;
  return settings.priority.age * time.count() / kTicksPerUnit;
}

void demand_times(const Cluster& cluster, const Job& job, plan::Demand& demand) {
  demand.length = run_limit(job) + job.overhead;
  demand.spill = job.overhead;
  if (job.not_before) demand.not_before = *job.not_before;
  if (!job.terms.hours.empty()) {
    demand.windows.push_back(
        std::make_shared<const Timetable>(kAllTime, job.terms.hours, cluster.settings.zone));
  }
  if (demand.reservation != plan::kNoClosure) {
    demand.windows.push_back(cluster.reserved_times.at(number(demand.reservation)));
  }
}

}  // namespace

plan::Demand demand_for_nodes(const Cluster& cluster, const JobSpec& spec,
                              Mebibytes memory_per_cpu) {
  plan::Demand demand = plan::make_demand(spec.shape, memory_per_cpu);
  require_device_kind(cluster.settings, spec.shape, demand);
  const QueueSettings* queue = policy::find_queue(cluster.settings, spec.queue);
  if (queue != nullptr && !queue->nodes.empty())
    demand.features.push_back({policy::queue_feature(queue->name)});
  if (!spec.reservation.empty()) {
    demand.reservation = plan::ClosureId{find_reservation(cluster, spec.reservation).value_or(0)};
  }
  return demand;
}

plan::Request plan_request(const Cluster& cluster, const Job& job) {
  const JobSpec& spec = *job.spec;
  plan::Request request{.job = job.id,
                        .user = job.owner.uid,
                        .eligible = job.eligible.value_or(cluster.now),
                        .limit = run_limit(job),
                        .demand = demand_for_nodes(cluster, spec, job.default_memory_per_cpu)};
  plan::Demand& demand = request.demand;
  demand_times(cluster, job, demand);
  limit_size(job.terms, demand);
  if (const QueueSettings* queue = policy::find_queue(cluster.settings, spec.queue)) {
    request.urgent = queue->urgent;
    request.gaps_only = queue->preemptible.value_or(false);
  }
  if (job.task && spec.array->max_running > 0) {
    demand.counters.push_back({throttle_counter(job.task->array), 1});
  }
  if (spec.sealed) demand.counters.push_back({std::string{kSealedCounter}, 1});
  demand_limits(cluster.settings, job, demand);

  if (const ProjectBook* book = find_book(cluster, spec.project);
      book != nullptr && book->credit != Credit::Good) {
    request.gaps_only = true;
    if (book->credit == Credit::Exhausted && !job.promised)
      demand.not_before = std::max(demand.not_before, book->period.end);
  }
  // A job with no place is started by a timer, which fires a moment into the window. One that
  // fills its window would otherwise miss it every time.
  if (request.gaps_only || cluster.settings.planner.policy != Policy::Promise)
    demand.spill += cluster.settings.planner.launch_margin;
  // All jobs age alike, so when each became eligible settles their order for good.
  request.priority = -age_units(cluster.settings, request.eligible.time_since_epoch());
  for (const PriorityTerm& term :
       policy::standing_terms(cluster.settings, job, part_of_cluster(cluster, demand))) {
    request.priority += term.points * kPriorityScale;
  }
  return request;
}

std::vector<PriorityTerm> priority_terms(const Cluster& cluster, const Job& job) {
  const Settings& settings = cluster.settings;
  const double size = settings.priority.size == 0
                          ? 0
                          : part_of_cluster(cluster, plan::make_demand(job.spec->shape, 0));
  std::vector<PriorityTerm> terms = policy::standing_terms(settings, job, size);
  const Duration wait =
      std::max(Duration::zero(), cluster.now - job.eligible.value_or(cluster.now));
  if (settings.priority.age != 0 && policy::weighs_site_terms(settings)) {
    terms.push_back({"age", {}, age_units(settings, wait) / kPriorityScale});
  }
  if (shares_fairly(settings))
    terms.push_back({"fair_share", {}, fair_share_of(cluster, job.owner.uid)});
  return terms;
}

std::string describe_hours(const Settings& settings, const Job& job) {
  const QueueSettings* queue = policy::find_queue(settings, job.spec->queue);
  const std::string hours = format_week_hours(job.terms.hours) +
                            (settings.timezone.empty() ? "" : compose(" ({})", settings.timezone));
  if (queue != nullptr && queue->hours == job.terms.hours) {
    return compose("the queue {} runs jobs only on {}", queue->name, hours);
  }
  return compose("the rights of {} allow a job of this size only on {}", job.owner.name, hours);
}

}  // namespace rota::core
