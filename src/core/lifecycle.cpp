#include "core/lifecycle.h"

#include <algorithm>

#include "core/activity.h"
#include "core/arrays.h"
#include "core/dependencies.h"
#include "core/limits.h"
#include "core/nodes.h"
#include "core/notices.h"
#include "core/overhead.h"
#include "core/plan_request.h"
#include "core/preemption.h"
#include "core/reservations.h"
#include "core/rollout.h"
#include "core/runs.h"
#include "plan/absence.h"

namespace rota::core {
namespace {

// A job that is held and released for ever must not grow without bound.
constexpr std::size_t kMaxStamps = 200;

template <typename Record>
void append_bounded(std::vector<Record>& records, Record record) {
  if (records.size() >= kMaxStamps) records.erase(records.begin() + 1);
  records.push_back(std::move(record));
}

void add_namesake(Cluster& cluster, const Job& job) {
  if (!job.task) cluster.namesakes[{job.owner.uid, job.spec->name}].insert(job.id);
}

void remove_namesake(Cluster& cluster, const Job& job) {
  if (job.task) return;
  const auto group = cluster.namesakes.find({job.owner.uid, job.spec->name});
  group->second.erase(job.id);
  if (group->second.empty()) {
    cluster.namesakes.erase(group);
    return;
  }
  const JobId first = *group->second.begin();
  if (!cluster.jobs.is_dependent(first)) return;
  cluster.to_review.push_back(first);
  for (const JobId task : cluster.jobs.tasks_of(first)) cluster.to_review.push_back(task);
}

void take_promise(Cluster& cluster, Job& job, Time promise) {
  const std::optional<Time> before = std::exchange(job.promised, promise);
  job.promised_at = cluster.now;
  cluster.jobs.mark_unsaved(job);
  if (!job.task) return;
  Job& array = cluster.jobs.at(job.task->array);
  // An array has the promise of one of its tasks, and follows that task's when it comes forward.
  if (!array.start && (!array.promised || array.promised == before))
    take_promise(cluster, array, promise);
}

void tell_of_promise(Cluster& cluster, const Job& job, PromiseCause cause) {
  if (cause != PromiseCause::OwnerChange) notify_owner(cluster, job, Occasion::Promise);
}

void tell_of_state(Cluster& cluster, const Job& job) {
  const bool next_slice = job.spec->quantum && job.checkpoints > 0;
  if (job.state == JobState::Running && !next_slice) notify_owner(cluster, job, Occasion::Start);
  if (!has_ended(job.state)) return;
  notify_owner(cluster, job, job.state == JobState::Completed ? Occasion::End : Occasion::Failed);
}

// Returns whether there were any.
bool take_notices(Cluster& cluster) {
  plan::Notices notices = cluster.planner.take_notices();
  for (const plan::PromiseNotice& notice : notices.promises) {
    Job& job = cluster.jobs.at(notice.job);
    if (notice.cause) withdraw_promise(cluster, job, *notice.cause);
    if (notice.promise) take_promise(cluster, job, *notice.promise);
  }
  for (const plan::PromiseNotice& notice : notices.promises) {
    if (notice.cause) tell_of_promise(cluster, cluster.jobs.at(notice.job), *notice.cause);
  }
  for (plan::StartNotice& notice : notices.starts) {
    if (plan::is_absence(notice.job)) {
      begin_planned_turn(cluster, notice.shares.front().node);
    } else {
      begin_run(cluster, cluster.jobs.at(notice.job), std::move(notice.shares));
    }
  }
  return !notices.promises.empty() || !notices.starts.empty();
}

// What a waiting job took from the site may have changed since. It must not wait for ever for a
// default memory that the nodes no longer have, nor start in a slot too short for today's hooks.
std::pair<Mebibytes, Duration> site_terms(Cluster& cluster, const Job& job) {
  const Mebibytes offered = default_memory_per_cpu(cluster);
  return {offered == 0 ? job.default_memory_per_cpu : std::min(offered, job.default_memory_per_cpu),
          std::max(job.overhead, overhead_of(cluster.settings, job))};
}

bool follows_site(Cluster& cluster, const Job& job) {
  return site_terms(cluster, job) == std::pair{job.default_memory_per_cpu, job.overhead};
}

void follow_site(Cluster& cluster, Job& job) {
  if (follows_site(cluster, job)) return;
  const auto [memory, overhead] = site_terms(cluster, job);
  job.default_memory_per_cpu = memory;
  job.overhead = overhead;
  cluster.jobs.mark_unsaved(job);
  if (is_in_line(job)) replan_job(cluster, job, PromiseCause::AdminChange);
}

void review(Cluster& cluster, JobId id) {
  Job* job = cluster.jobs.find(id);
  if (job == nullptr || has_ended(job->state)) return;
  if (job->state != JobState::Pending && !job->array) return;
  if (!review_dependency(cluster, *job) || job->hold != Hold::None) return;
  if (cluster.recovering_until) return cluster.postponed.push_back(id);
  if (job->array) cluster.hungry_arrays.insert(id);
  follow_site(cluster, *job);
  if (job->eligible || !review_reservation_of(cluster, *job)) return;
  job->eligible = std::max(cluster.now, job->not_before.value_or(cluster.now));
  cluster.jobs.mark_unsaved(*job);
  if (job->array) return;
  cluster.planner.add(plan_request(cluster, *job), cluster.now);
  note_urgency(cluster, *job);
}

}  // namespace

void track(Cluster& cluster, const Job& job) {
  open_limits(cluster, job);
  count_waiting(cluster, job, 1);
  if (job.pseudo_user && !job.unreported.empty()) cluster.pseudo_users[*job.pseudo_user] = job.id;
  add_namesake(cluster, job);
  if (job.array) track_array(cluster, job);
  if (job.task) count_task(cluster, job, 1);
}

void replace_spec(Cluster& cluster, Job& job, std::shared_ptr<const JobSpec> spec) {
  remove_namesake(cluster, job);
  count_waiting(cluster, job, -1);
  job.spec = std::move(spec);
  count_waiting(cluster, job, 1);
  add_namesake(cluster, job);
  cluster.jobs.mark_unsaved(job);
}

void set_state(Cluster& cluster, Job& job, JobState state, Time at, std::string note) {
  if (job.task) count_task(cluster, job, -1);
  count_waiting(cluster, job, -1);
  job.state = state;
  count_waiting(cluster, job, 1);
  if (job.task) count_task(cluster, job, 1);
  append_bounded(job.changes, StateChange{at, state, std::move(note)});
  cluster.jobs.mark_unsaved(job);
  note_state(cluster, job);
  wake_dependents(cluster, job);
  tell_of_state(cluster, job);
}

void add_note(Cluster& cluster, Job& job, std::string note) {
  append_bounded(job.changes, StateChange{cluster.now, job.state, std::move(note)});
  cluster.jobs.mark_unsaved(job);
}

void replan_job(Cluster& cluster, const Job& job, PromiseCause cause) {
  cluster.planner.change(plan_request(cluster, job), cause, cluster.now);
  note_urgency(cluster, job);
}

void make_ineligible(Cluster& cluster, Job& job, PromiseCause cause) {
  cluster.planner.remove(job.id);
  job.eligible.reset();
  if (!job.start && job.promised) {
    withdraw_promise(cluster, job, cause);
    tell_of_promise(cluster, job, cause);
  }
  cluster.jobs.mark_unsaved(job);
}

void withdraw_promise(Cluster& cluster, Job& job, PromiseCause cause) {
  const std::optional<Time> promise = std::exchange(job.promised, std::nullopt);
  if (!promise) return;
  job.promised_at.reset();
  if (!job.array) ++cluster.activity->counters.promises_withdrawn;
  append_bounded(job.withdrawn_promises, WithdrawnPromise{cluster.now, *promise, cause});
  cluster.jobs.mark_unsaved(job);
  if (!job.task) return;
  Job& array = cluster.jobs.at(job.task->array);
  if (!array.start && array.promised == promise) withdraw_promise(cluster, array, cause);
}

void end_job(Cluster& cluster, Job& job, JobState state, Time at, std::string note) {
  cluster.planner.remove(job.id);
  unwatch_dependency(cluster, job);
  remove_namesake(cluster, job);
  if (!job.end) job.end = at;
  set_state(cluster, job, state, at, std::move(note));
  if (job.task) on_task_ended(cluster, job);
}

void requeue(Cluster& cluster, Job& job, std::string note) {
  cluster.planner.remove(job.id);
  if (has_ended(job.state)) {
    if (job.task) reopen_task(cluster, job);
    add_namesake(cluster, job);
    open_limits(cluster, job);
  }
  // A person's requeue is from the start.
  if (has_ended(job.state) || job.fate_ordered) job.spent = {};
  const bool slice_ended =
      job.spec->quantum && job.cut && job.cut->at == *job.start + *job.spec->quantum;
  job.cut.reset();
  job.attempt = successor(job.attempt);
  job.eligible = job.promised = job.promised_at = job.start = job.end = std::nullopt;
  job.nodes.clear();
  job.unmet.clear();
  job.exit.reset();
  job.usage = {};
  job.steps.clear();
  job.cancelled_by.reset();
  job.fate = JobState::Pending;
  job.fate_ordered = false;
  set_state(cluster, job, JobState::Pending, cluster.now, note);
  if (!slice_ended) notify_owner(cluster, job, Occasion::Requeue, std::move(note));
  cluster.to_review.push_back(job.id);
}

bool needs_review(Cluster& cluster, const Job& job) {
  if (job.state != JobState::Pending) return job.array && !has_ended(job.state);
  return job.array || !job.eligible || !job.unmet.empty() || !follows_site(cluster, job);
}

void review_all(Cluster& cluster) {
  cluster.jobs.scan([&cluster](const Job& job) {
    if (needs_review(cluster, job)) cluster.to_review.push_back(job.id);
    return true;
  });
}

void settle(Cluster& cluster) {
  if (!cluster.recovering_until) {
    for (const JobId id : std::exchange(cluster.postponed, {})) cluster.to_review.push_back(id);
  }
  while (take_notices(cluster) || !cluster.to_review.empty()) {
    if (cluster.to_review.empty()) continue;
    const JobId id = cluster.to_review.front();
    cluster.to_review.pop_front();
    review(cluster, id);
  }
}

}  // namespace rota::core
