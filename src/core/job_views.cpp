#include "core/job_views.h"

#include <algorithm>

#include "core/arrays.h"
#include "core/control.h"
#include "core/dependencies.h"
#include "core/wait_reasons.h"

namespace rota::core {
namespace {

void describe_size(const Cluster& cluster, JobView& view) {
  const Job& job = view.job;
  for (const NodeShare& share : job.nodes) {
    view.node_names.push_back(cluster.node(share.node).record.name);
    view.cpu_count += static_cast<std::uint32_t>(share.resources.cpus);
  }
  view.node_count = static_cast<std::uint32_t>(job.nodes.size());
  if (!job.nodes.empty()) return;
  const plan::Demand demand = plan::make_demand(job.spec->shape, 0);
  view.node_count = static_cast<std::uint32_t>(demand.min_nodes);
  view.cpu_count = static_cast<std::uint32_t>(demand.tasks * demand.per_task.cpus);
}

// An array waits as its next task does.
void describe_array(const Cluster& cluster, JobView& view, bool with_explanation) {
  const Job& array = view.job;
  view.waiting_tasks = array.array->unborn;
  view.running_tasks = cluster.arrays.at(array.id).running;
  const Job* next = nullptr;
  Time last_promise = Time::min();
  for (const JobId id : cluster.jobs.tasks_of(array.id)) {
    const Job& task = cluster.jobs.at(id);
    if (task.state != JobState::Pending) continue;
    view.waiting_tasks.insert(task.task->index);
    if (next == nullptr || (!next->eligible && task.eligible)) next = &task;
    last_promise = std::max(last_promise, task.promised.value_or(kNever));
  }
  if (view.waiting_tasks.empty()) return;
  if (next == nullptr || array.hold != Hold::None) {
    return describe_wait(cluster, view, with_explanation);
  }
  if (array.array->unborn.empty() && last_promise < kNever) view.last_promised = last_promise;
  JobView task = view_of(cluster, *next, with_explanation);
  view.node_count = task.node_count;
  view.cpu_count = task.cpu_count;
  view.expected = task.expected;
  view.reason = task.reason;
  view.explanation = std::move(task.explanation);
  view.priority = std::move(task.priority);
}

}  // namespace

JobView view_of(const Cluster& cluster, const Job& job, bool with_explanation) {
  JobView view{.job = job};
  // Whoever knows a key could answer for the request that it belongs to.
  view.job.key.clear();
  view.job.last_request.clear();
  describe_size(cluster, view);
  if (has_ended(job.state)) return view;
  if (job.array) {
    describe_array(cluster, view, with_explanation);
  } else if (job.state == JobState::Pending) {
    describe_wait(cluster, view, with_explanation);
  }
  return view;
}

JobView view_of_unborn(const Cluster& cluster, const Job& array, std::uint32_t index,
                       bool with_explanation) {
  Job task = task_record(array, index);
  if (task.state == JobState::Pending) task.unmet = task_conditions(cluster, array, index);
  JobView view = view_of(cluster, task, with_explanation);
  if (with_explanation && view.reason == WaitReason::Resources) {
    view.explanation = "behind the earlier tasks of its array";
  }
  return view;
}

Result<JobView> view_of(const Cluster& cluster, const JobRef& ref) {
  const Job* job = cluster.jobs.find(ref.id);
  if (job == nullptr) return no_such_job(ref);
  if (!ref.tasks) return view_of(cluster, *job, true);
  if (ref.tasks->size() != 1) return fail("name one task, or the whole array {}", number(ref.id));
  const std::uint32_t index = ref.tasks->front();
  if (!job->array || !job->spec->array->indices.contains(index)) return no_such_job(ref);
  const std::optional<JobId> task = cluster.jobs.find_task({ref.id, index});
  return task ? view_of(cluster, cluster.jobs.at(*task), true)
              : view_of_unborn(cluster, *job, index, true);
}

void redact_for(const Cluster& cluster, const policy::Caller& caller, JobView& view) {
  Job& job = view.job;
  if (policy::may_see_requirements(caller, job, cluster.settings.site.public_jobs)) return;
  view.redacted = true;
  JobSpec visible{.name = job.spec->name, .queue = job.spec->queue, .array = job.spec->array};
  job.spec = std::make_shared<const JobSpec>(std::move(visible));
  job.unmet.clear();
  job.steps.clear();
  job.cancelled_by.reset();
  job.owner_groups.clear();
  job.not_before.reset();
  job.default_memory_per_cpu = 0;
  for (StateChange& change : job.changes) change.note.clear();
  view.explanation.clear();
  view.priority.clear();
  job.terms = {};
  if (job.cut) job.cut->note.clear();
  if (job.nodes.empty()) view.node_count = view.cpu_count = 0;
}

std::optional<JobState> state_of(const Cluster& cluster, const JobRef& ref) {
  const Job* job = cluster.jobs.find(ref.id);
  if (job == nullptr) return std::nullopt;
  if (!ref.tasks || !job->array) return job->state;
  const std::optional<JobId> task = cluster.jobs.find_task({ref.id, ref.tasks->front()});
  return task ? cluster.jobs.at(*task).state : state_in_record(*job, ref.tasks->front());
}

}  // namespace rota::core
