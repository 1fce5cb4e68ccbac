#include "core/arrays.h"

#include <algorithm>

#include "core/activity.h"
#include "core/dependencies.h"
#include "core/lifecycle.h"
#include "core/runs.h"

namespace rota::core {
namespace {

bool may_bring_forth(const Cluster& cluster, const Job& array) {
  return !has_ended(array.state) && array.eligible && !array.array->unborn.empty() &&
         cluster.arrays.at(array.id).waiting < kArrayLookahead;
}

// An array fails if any task did. It counts as cancelled if only cancellations spoilt it.
void spoil(Job& array, JobState task_state) {
  if (array.fate == JobState::Failed) return;
  array.fate = task_state == JobState::Cancelled ? JobState::Cancelled : JobState::Failed;
}

void end_if_done(Cluster& cluster, Job& array, Time at, const std::string& note) {
  const ArrayProgress& progress = *array.array;
  const ArrayCounts counts = cluster.arrays.at(array.id);
  if (!progress.unborn.empty() || counts.waiting + counts.running > 0) return;
  cluster.arrays.erase(array.id);
  cluster.hungry_arrays.erase(array.id);
  cluster.planner.remove_counter(throttle_counter(array.id));
  const bool spoilt = !progress.failed.empty() || !progress.dropped.empty();
  end_job(cluster, array, spoilt ? array.fate : JobState::Completed, at, note);
}

}  // namespace

std::string throttle_counter(JobId array) { return compose("%{}", number(array)); }

ArrayProgress new_array_progress(const ArraySpec& spec) {
  const IndexSet none{spec.indices.step()};
  return {.unborn = spec.indices, .dropped = none, .failed = none};
}

void track_array(Cluster& cluster, const Job& array) {
  cluster.arrays[array.id] = {};
  if (const std::uint32_t limit = array.spec->array->max_running; limit > 0) {
    cluster.planner.set_counter(throttle_counter(array.id), static_cast<std::int32_t>(limit),
                                PromiseCause::OwnerChange);
  }
}

void count_task(Cluster& cluster, const Job& task, int sign) {
  if (has_ended(task.state)) return;
  ArrayCounts& counts = cluster.arrays.at(task.task->array);
  std::uint32_t& count = task.state == JobState::Pending ? counts.waiting : counts.running;
  count = sign > 0 ? count + 1 : count - 1;
  if (sign < 0 && task.state == JobState::Pending) cluster.hungry_arrays.insert(task.task->array);
}

Job task_record(const Job& array, std::uint32_t index) {
  return {.id = array.id,
          .owner = array.owner,
          .spec = array.spec,
          .default_memory_per_cpu = array.default_memory_per_cpu,
          .state = state_in_record(array, index),
          .hold = array.hold,
          .submitted = array.submitted,
          .changes = {{array.submitted, JobState::Pending}},
          .not_before = array.not_before,
          .task = ArrayTask{array.id, index},
          .submit_node = array.submit_node,
          .kill_grace = array.kill_grace,
          .overhead = array.overhead,
          .owner_groups = array.owner_groups,
          .terms = array.terms};
}

Job& bring_forth(Cluster& cluster, Job& array, std::uint32_t index) {
  Job record = task_record(array, index);
  record.id = cluster.jobs.next_id();
  record.unmet = task_conditions(cluster, array, index);
  array.array->unborn.erase(index);
  Job& task = cluster.jobs.insert(std::move(record));
  track(cluster, task);
  watch_dependency(cluster, task);
  cluster.jobs.mark_unsaved(array);
  cluster.jobs.mark_unsaved(task);
  cluster.to_review.push_back(task.id);
  return task;
}

void feed_array(Cluster& cluster, JobId id) {
  Job& array = cluster.jobs.at(id);
  // Tasks that start at once leave room for more, but one event does only so much.
  for (std::uint32_t born = 0; born < 2 * kArrayLookahead; ++born) {
    if (!may_bring_forth(cluster, array)) {
      cluster.hungry_arrays.erase(id);
      return;
    }
    bring_forth(cluster, array, array.array->unborn.front());
    settle(cluster);
  }
}

void feed_arrays(Cluster& cluster) {
  constexpr std::uint64_t kBirthsPerEvent = std::uint64_t{4} * kArrayLookahead;
  const std::uint64_t last_id = number(cluster.jobs.last_id()) + kBirthsPerEvent;
  for (const JobId id : std::set{cluster.hungry_arrays}) {
    if (number(cluster.jobs.last_id()) >= last_id) return;
    feed_array(cluster, id);
  }
}

bool arrays_run_low(const Cluster& cluster) {
  return std::ranges::any_of(cluster.hungry_arrays, [&cluster](JobId id) {
    return may_bring_forth(cluster, cluster.jobs.at(id)) &&
           cluster.arrays.at(id).waiting <= kArrayLookahead / 2;
  });
}

std::uint64_t drop_tasks(Cluster& cluster, Job& array, IndexSet indices, const std::string& note) {
  indices = array.array->unborn.extract(indices);
  if (indices.empty()) return 0;
  array.array->dropped.merge(indices);
  count_ended(cluster, JobState::Cancelled, indices.size());
  spoil(array, JobState::Cancelled);
  cluster.jobs.mark_unsaved(array);
  wake_dependents(cluster, array);
  end_if_done(cluster, array, cluster.now, note);
  return indices.size();
}

void drop_unmatched_tasks(Cluster& cluster, Job& array, const Job& source) {
  if (source.state == JobState::Completed) return;
  IndexSet unmatched = array.array->unborn;
  IndexSet matched = unmatched.extract(source.spec->array->indices);
  unmatched.merge(matched.extract(source.array->failed));
  unmatched.merge(matched.extract(source.array->dropped));
  drop_tasks(cluster, array, std::move(unmatched),
             compose("the matching tasks of job {} did not succeed", number(source.id)));
}

void on_task_started(Cluster& cluster, const Job& task) {
  Job& array = cluster.jobs.at(task.task->array);
  if (array.state == JobState::Running) return;
  if (!array.start) {
    array.start = task.start;
    if (!array.promised) {
      array.promised = task.promised;
      array.promised_at = task.promised_at;
    }
  }
  set_state(cluster, array, JobState::Running, cluster.now);
}

void on_task_ended(Cluster& cluster, const Job& task) {
  Job& array = cluster.jobs.at(task.task->array);
  if (task.state == JobState::Completed) {
    ++array.array->completed;
  } else {
    array.array->failed.insert(task.task->index);
    spoil(array, task.state);
  }
  if (task.exit && (!array.exit || task.exit->shell_status() > array.exit->shell_status())) {
    array.exit = task.exit;
  }
  accumulate(array.usage, task.usage);
  array.charged += task.charged;
  cluster.jobs.mark_unsaved(array);
  const bool only_cancelled = task.state == JobState::Cancelled && array.fate == task.state;
  end_if_done(cluster, array, task.end.value_or(cluster.now),
              only_cancelled ? task.changes.back().note : "");
}

void reopen_task(Cluster& cluster, const Job& task) {
  Job& array = cluster.jobs.at(task.task->array);
  ArrayProgress& progress = *array.array;
  if (task.state == JobState::Completed) --progress.completed;
  progress.failed.erase(task.task->index);
  array.charged -= task.charged;
  if (progress.failed.empty()) {
    array.exit.reset();
    array.fate = JobState::Cancelled;
  }
  cluster.jobs.mark_unsaved(array);
  if (!has_ended(array.state)) return;
  if (!array.start) withdraw_promise(cluster, array, PromiseCause::OwnerChange);
  array.end.reset();
  array.unmet.clear();
  set_state(cluster, array, JobState::Pending, cluster.now, "a task was requeued");
  track(cluster, array);
}

JobState state_in_record(const Job& array, std::uint32_t index) {
  const ArrayProgress& progress = *array.array;
  if (progress.unborn.contains(index)) return JobState::Pending;
  if (progress.dropped.contains(index)) return JobState::Cancelled;
  return progress.failed.contains(index) ? JobState::Failed : JobState::Completed;
}

}  // namespace rota::core
