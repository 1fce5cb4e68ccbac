#include "core/listing.h"

#include <algorithm>

#include "core/job_views.h"
#include "model/job_filter.h"

namespace rota::core {
namespace {

bool names_task(const JobQuery& query, const Job& task) {
  return std::ranges::any_of(query.filter.refs, [&task](const JobRef& ref) {
    return (ref.tasks || ref.id == task.id) && covers(ref, task);
  });
}

bool names_only_tasks_of(const JobQuery& query, JobId array) {
  const auto& refs = query.filter.refs;
  return !refs.empty() && std::ranges::find(refs, JobRef{array}) == refs.end();
}

bool has_own_view(const Cluster& cluster, const JobQuery& query, const Job& task) {
  if (names_task(query, task)) return true;
  if (query.without_tasks) return false;
  return !query.fold_arrays || task.state != JobState::Pending ||
         task.hold != cluster.jobs.at(task.task->array).hold;
}

// Views for the tasks among `indices` that the query names.
void add_named_unborn(const Cluster& cluster, const JobQuery& query, const Job& array,
                      IndexSet indices, JobState state, std::vector<JobView>& views) {
  if (!matches_state(query.filter, state)) return;
  for (const JobRef& ref : query.filter.refs) {
    if (ref.id != array.id || !ref.tasks) continue;
    indices.extract(*ref.tasks).for_each([&](std::uint32_t index) {
      views.push_back(view_of_unborn(cluster, array, index, query.explain));
    });
  }
}

void add_live_array(const Cluster& cluster, const JobQuery& query, const Job& array,
                    std::vector<JobView>& views) {
  if (query.live) {
    JobView view = view_of(cluster, array, query.explain);
    if (names_only_tasks_of(query, array.id) || !matches_state(query.filter, JobState::Pending)) {
      view.waiting_tasks = {};
    }
    for (const JobId id : cluster.jobs.tasks_of(array.id)) {
      const Job& task = cluster.jobs.at(id);
      if (has_own_view(cluster, query, task)) view.waiting_tasks.erase(task.task->index);
    }
    if (!view.waiting_tasks.empty() || matches_state(query.filter, array.state)) {
      views.push_back(std::move(view));
    }
    add_named_unborn(cluster, query, array, array.array->unborn, JobState::Pending, views);
  }
  if (query.ended) {
    add_named_unborn(cluster, query, array, array.array->dropped, JobState::Cancelled, views);
  }
}

void add_live(const Cluster& cluster, const JobQuery& query, UserId caller, const Job& job,
              std::vector<JobView>& views) {
  if (has_ended(job.state) || !matches_attributes(query.filter, job, caller)) return;
  if (query.submitted_until && job.submitted > *query.submitted_until) return;
  if (job.array) return add_live_array(cluster, query, job, views);
  if (!query.live || !matches_state(query.filter, job.state)) return;
  if (!job.task || has_own_view(cluster, query, job)) {
    views.push_back(view_of(cluster, job, query.explain));
  }
}

std::set<JobId> covered_jobs(const Cluster& cluster, const std::vector<JobRef>& refs) {
  std::set<JobId> ids;
  for (const JobRef& ref : refs) {
    const Job* job = cluster.jobs.find(ref.id);
    if (job == nullptr || !covers(ref, *job)) continue;
    ids.insert(ref.id);
    for (const JobId task : cluster.jobs.tasks_of(ref.id)) {
      if (covers(ref, cluster.jobs.at(task))) ids.insert(task);
    }
  }
  return ids;
}

}  // namespace

std::vector<JobView> list_live(Cluster& cluster, const JobQuery& query, UserId caller, Time now) {
  cluster.advance(now);
  cluster.planner.refresh_forecasts(cluster.now);
  std::vector<JobView> views;
  if (query.filter.refs.empty()) {
    cluster.jobs.scan({}, query.filter, caller, [&](const Job& job) {
      add_live(cluster, query, caller, job, views);
      return true;
    });
  }
  for (const JobId id : covered_jobs(cluster, query.filter.refs)) {
    add_live(cluster, query, caller, cluster.jobs.at(id), views);
  }
  return views;
}

void add_ended(const Cluster& cluster, const JobQuery& query, const std::vector<Job>& ended,
               std::vector<JobView>& views) {
  for (const Job& job : ended) {
    views.push_back(view_of(cluster, job, false));
    if (job.array) {
      add_named_unborn(cluster, query, job, job.array->dropped, JobState::Cancelled, views);
    }
  }
  std::ranges::stable_sort(views, {}, [](const JobView& view) { return view.job.id; });
}

}  // namespace rota::core
