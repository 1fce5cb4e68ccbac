#include "core/wait_reasons.h"

#include <algorithm>

#include "core/absences.h"
#include "core/allocation_demand.h"
#include "core/arrays.h"
#include "core/books.h"
#include "core/dependencies.h"
#include "core/limits.h"
#include "core/plan_request.h"
#include "core/reservations.h"
#include "core/sealing.h"
#include "model/host_list.h"
#include "model/text.h"
#include "policy/device_rules.h"
#include "policy/queues.h"

namespace rota::core {
namespace {

WaitReason reason_outside_plan(const Job& job) {
  if (job.hold == Hold::Owner) return WaitReason::HeldByOwner;
  if (job.hold == Hold::Admin) return WaitReason::HeldByAdmin;
  return job.unmet.empty() ? WaitReason::Resources : WaitReason::Dependency;
}

WaitReason reason_in_plan(const Cluster& cluster, const Job& job, const plan::Standing& standing) {
  const std::optional<WaitReason> by_rules = reason_by_rules(cluster, job, standing);
  if (by_rules == WaitReason::Quota) return *by_rules;
  if (standing.stage == plan::Stage::Parked && !cluster.borrowing) return WaitReason::NodesDown;
  if (job.not_before > cluster.now) return WaitReason::BeginTime;
  if (by_rules && by_rules != WaitReason::Gaps) return *by_rules;
  if (const auto counter = cluster.planner.blocking_counter(job.id, cluster.now)) {
    const bool throttled = job.task && *counter == throttle_counter(job.task->array);
    if (throttled) return WaitReason::ArrayLimit;
    if (*counter == kSealedCounter) return WaitReason::QueueLimit;
    const std::optional<LimitCounter> limit = find_limit(cluster.settings, job, *counter);
    return limit ? limit->reason : WaitReason::Licenses;
  }
  if (by_rules) return *by_rules;
  if (standing.stage == plan::Stage::Planned) return WaitReason::Resources;
  if (cluster.borrowing && !standing.expected) return WaitReason::Allocation;
  if (cluster.settings.planner.policy == Policy::Promise) return WaitReason::Budget;
  return cluster.planner.is_first_in_line(job.id) ? WaitReason::Resources : WaitReason::QueueOrder;
}

std::string describe_need(const JobView& view) {
  const Shape& shape = view.job.spec->shape;
  std::string need =
      shape.sharing == Sharing::PartNode
          ? compose("{} on {}", counted(view.cpu_count, "CPU"), counted(view.node_count, "node"))
          : counted(view.node_count,
                    shape.sharing == Sharing::Exclusive ? "whole node" : "shared node");
  std::vector<std::string> extras;
  const std::string_view kind = policy::device_kind(shape);
  if (shape.gpus_per_node > 0) extras.push_back(policy::counted_devices(shape.gpus_per_node, kind));
  if (shape.gpus_per_task > 0)
    extras.push_back(policy::counted_devices(shape.gpus_per_task, kind) + " per task");
  if (shape.memory_per_node > 0)
    extras.push_back(format_memory(*shape.memory_per_node) + " of memory");
  if (shape.memory_per_cpu > 0) extras.push_back(format_memory(*shape.memory_per_cpu) + " per CPU");
  for (const auto& choices : shape.features) extras.push_back(printable(join(choices, " or ")));
  if (!extras.empty()) need += " with " + join(extras, " and ");
  if (!shape.named_nodes.empty()) need += compose(" ({})", format_host_list(shape.named_nodes));
  return need;
}

// The running jobs on the nodes that the job names, or on any.
std::string describe_holders(const Cluster& cluster, const Shape& shape) {
  constexpr std::size_t kNamed = 3;
  std::set<JobId> holders;
  if (shape.named_nodes.empty()) {
    // Every submission's answer comes here, so a full cluster's jobs are only counted.
    const std::size_t running = cluster.run_clocks.size();
    if (running > kNamed) return compose("{} running jobs", running);
    for (const auto& entry : cluster.run_clocks) holders.insert(entry.first);
  }
  for (const std::string& name : shape.named_nodes) {
    const auto node = cluster.node_ids.find(name);
    if (node == cluster.node_ids.end()) continue;
    const std::vector<JobId>& jobs = cluster.node(node->second).jobs;
    holders.insert(jobs.begin(), jobs.end());
  }
  if (holders.empty()) return {};
  if (holders.size() > kNamed) return compose("{} running jobs", holders.size());
  std::vector<std::string> labels;
  labels.reserve(holders.size());
  for (const JobId id : holders) labels.push_back(job_label(cluster.jobs.at(id)));
  return (holders.size() == 1 ? "job " : "jobs ") + join(labels, ", ");
}

std::string_view jobs_ahead(const Cluster& cluster) {
  return cluster.settings.planner.policy == Policy::Priority ? "jobs of higher priority"
                                                             : "older jobs";
}

std::string explain_gaps(const Cluster& cluster, const JobView& view) {
  const JobSpec& spec = *view.job.spec;
  const ProjectBook* book = find_book(cluster, spec.project);
  const bool overdrawn = book != nullptr && book->credit != Credit::Good;
  return compose("for a gap of {}, because {}", describe_need(view),
                 overdrawn ? compose("the project {} is overdrawn", spec.project)
                           : compose("the queue {} is preemptible", spec.queue));
}

std::string explain_resources(const Cluster& cluster, const JobView& view) {
  std::optional<std::string> before = reservation_before(cluster, view.job, view.expected);
  if (!before) before = absence_before(cluster, view.expected);
  if (before) return compose("for {}, after {}", describe_need(view), *before);
  const std::string holders = describe_holders(cluster, view.job.spec->shape);
  const std::int64_t idle = cluster.planner.idle_cpus();
  const bool promises = cluster.settings.planner.policy == Policy::Promise;
  std::string obstacle =
      promises ? "promised to other jobs first" : compose("kept for {}", jobs_ahead(cluster));
  if (!cluster.reservations.all().empty()) obstacle += ", or reserved";
  if (!cluster.absences->absent.empty()) obstacle += ", or away for a reimage or to save power";
  if (!holders.empty()) {
    obstacle = compose("held by {}{}", holders, idle < view.cpu_count ? "" : " or " + obstacle);
  }
  return compose("for {}, now {}", describe_need(view), obstacle);
}

std::string explain(const Cluster& cluster, const JobView& view) {
  const Job& job = view.job;
  switch (view.reason) {
    case WaitReason::None: return {};
    case WaitReason::Hours: return "because " + describe_hours(cluster.settings, job);
    case WaitReason::Reservation: return compose("for its reservation, {}", job.spec->reservation);
    case WaitReason::Gaps: return explain_gaps(cluster, view);
    case WaitReason::Quota:
      return compose("for the next period, because the project {} has used its hard quota",
                     job.spec->project);
    case WaitReason::Resources: return explain_resources(cluster, view);
    case WaitReason::Licenses:
      return compose("for the licence {}, which other jobs hold or are promised",
                     cluster.planner.blocking_counter(job.id, cluster.now).value_or(""));
    case WaitReason::ArrayLimit:
      return compose("because its array may run only {} at once",
                     counted(job.spec->array->max_running, "task"));
    case WaitReason::UserLimit:
    case WaitReason::DeviceLimit:
      return compose("because running jobs have all that {} allows",
                     cluster.planner.blocking_counter(job.id, cluster.now).value_or("%").substr(1));
    case WaitReason::QueueLimit:
      return compose("because the queue {} runs as many jobs as it may", job.spec->queue);
    case WaitReason::BeginTime: return "for its begin time";
    case WaitReason::Dependency: return explain_dependency(job);
    case WaitReason::HeldByOwner:
      return compose("because its owner holds it (`rota release {}` lets it go)", job_label(job));
    case WaitReason::HeldByAdmin: return "because an admin holds it";
    case WaitReason::Budget:
      return compose("for {}, and gets its promise once earlier jobs of {} have started",
                     describe_need(view), job.owner.name);
    case WaitReason::QueueOrder:
      return compose("for {}, behind {}", describe_need(view), jobs_ahead(cluster));
    case WaitReason::Allocation:
      return compose("for {}{}", describe_need(view), explain_allocation_wait(cluster, job));
    case WaitReason::NodesDown:
      return compose("for {}, which the nodes that are up cannot give", describe_need(view));
  }
  return {};
}

}  // namespace

std::optional<WaitReason> reason_by_rules(const Cluster& cluster, const Job& job,
                                          const plan::Standing& standing) {
  const ProjectBook* book = find_book(cluster, job.spec->project);
  const Credit credit = book == nullptr || standing.promise ? Credit::Good : book->credit;
  if (credit == Credit::Exhausted) return WaitReason::Quota;
  const Interval run{cluster.now, cluster.now + run_limit(job)};
  if (!job.spec->reservation.empty()) {
    const Result<std::int64_t> id = find_reservation(cluster, job.spec->reservation);
    if (id && !cluster.reserved_times.at(*id)->holds(run)) return WaitReason::Reservation;
  }
  if (!job.terms.hours.empty() &&
      !Timetable{kAllTime, job.terms.hours, cluster.settings.zone}.holds(run))
    return WaitReason::Hours;
  const QueueSettings* queue = policy::find_queue(cluster.settings, job.spec->queue);
  const bool preemptible =
      queue != nullptr && queue->preemptible.value_or(false) && !standing.promise;
  if (preemptible || credit == Credit::Overdrawn) return WaitReason::Gaps;
  return std::nullopt;
}

void describe_wait(const Cluster& cluster, JobView& view, bool with_explanation) {
  const Job& job = view.job;
  if (const std::optional<plan::Standing> standing = cluster.planner.standing(job.id)) {
    view.expected = standing->expected;
    view.node_count = static_cast<std::uint32_t>(standing->nodes);
    view.cpu_count = std::max(view.cpu_count, static_cast<std::uint32_t>(standing->cpus));
    view.reason = reason_in_plan(cluster, job, *standing);
  } else {
    view.reason = reason_outside_plan(job);
  }
  if (!with_explanation) return;
  view.explanation = explain(cluster, view);
  if (const ProjectBook* book = find_book(cluster, job.spec->project);
      book != nullptr && book->credit == Credit::Exhausted &&
      job.promised.value_or(kNever) < book->period.end) {
    view.explanation += compose(
        " (unless it is held, it is then stopped, as the project {} has used its hard quota)",
        job.spec->project);
  }
  view.priority = priority_terms(cluster, job);
}

}  // namespace rota::core
