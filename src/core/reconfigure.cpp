#include "core/reconfigure.h"

#include <algorithm>

#include "core/books.h"
#include "core/lifecycle.h"
#include "core/limits.h"
#include "core/nodes.h"
#include "core/plan_request.h"
#include "core/preemption.h"
#include "core/reservations.h"
#include "core/rollout.h"
#include "core/sealing.h"
#include "policy/isolation.h"
#include "policy/queues.h"

namespace rota::core {
namespace {

Result<void> check_still_possible(const Settings& settings, const Job& job) {
  if (policy::find_queue(settings, job.spec->queue) == nullptr) {
    return fail(
        ErrorKind::WrongState,
        "job {} is in the queue {}, which the new file lacks; keep the queue until it is empty",
        job_label(job), job.spec->queue);
  }
  for (const Counted& license : job.spec->shape.licenses) {
    const auto known = std::ranges::find(settings.licenses, license.name, &Counted::name);
    if (known != settings.licenses.end() && known->count >= license.count) continue;
    return fail(
        ErrorKind::WrongState,
        "job {} has {} of the licence {}, more than the new file gives; let it end, or cancel it",
        job_label(job), license.count, license.name);
  }
  return policy::check_isolation(settings, job);
}

}  // namespace

void set_counters(Cluster& cluster) {
  if (const std::uint32_t uids = cluster.settings.sealing.uids; uids > 0) {
    cluster.planner.set_counter(std::string{kSealedCounter}, static_cast<std::int32_t>(uids),
                                PromiseCause::AdminChange);
  }
  for (const Counted& license : cluster.settings.licenses) {
    cluster.planner.set_counter(license.name, license.count, PromiseCause::AdminChange);
  }
}

Result<void> on_reconfigure(Cluster& cluster, Settings settings, Time now) {
  cluster.advance(now);
  Result<void> possible;
  cluster.jobs.scan([&](const Job& job) {
    if (!has_ended(job.state)) possible = check_still_possible(settings, job);
    return possible.has_value();
  });
  if (!possible) return possible;

  cluster.take_settings(std::move(settings));
  cluster.planner.reconfigure(cluster.settings.planner);
  set_counters(cluster);
  for (NodeStatus& node : cluster.nodes) tell_planner(cluster, node, PromiseCause::AdminChange);
  restore_reservations(cluster);
  open_books(cluster);
  lift_limits(cluster);
  cluster.jobs.scan([&cluster](const Job& job) {
    if (has_ended(job.state)) return true;
    open_limits(cluster, job);
    if (!job.array) cluster.planner.amend(plan_request(cluster, job));
    note_urgency(cluster, job);
    return true;
  });
  review_all(cluster);
  settle(cluster);
  return {};
}

void on_restored(Cluster& cluster, Time now) {
  cluster.advance(now);
  for (NodeStatus& node : cluster.nodes) {
    node.record.incarnation.clear();
    cluster.unsaved_nodes.insert(node.record.id);
  }
  for (const JobId id : cluster.jobs.ids()) {
    Job& job = cluster.jobs.at(id);
    if (job.state == JobState::Pending || job.array) {
      job.hold = Hold::Admin;
      make_ineligible(cluster, job, PromiseCause::ControllerOutage);
      add_note(cluster, job, "held after a restore, because it may have run since the backup");
      continue;
    }
    JobSpec spec = *job.spec;
    spec.requeue = false;
    replace_spec(cluster, job, std::make_shared<const JobSpec>(std::move(spec)));
    if (job.state == JobState::Completing && job.fate == JobState::Pending)
      job.fate = JobState::NodeFail;
  }
  stop_rollout(cluster, "the cluster was restored from a backup");
  cluster.audit({.user = {.name = "root"}}, "restore from a backup");
}

}  // namespace rota::core
