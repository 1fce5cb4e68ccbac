#include "core/listing.h"

#include <algorithm>
#include <span>

#include "core/job_views.h"
#include "model/history_filter.h"

namespace rota::core {
namespace {

// In jobs passed over. A part takes about a millisecond.
constexpr std::size_t kEffortPerView = 16;
constexpr std::size_t kEffortPerPart = kViewsPerPart * (kEffortPerView + 1);

bool names_task(const JobQuery& query, const Job& task) {
  return std::ranges::any_of(query.filter.refs, [&task](const JobRef& ref) {
    return (ref.tasks || ref.id == task.id) && covers(ref, task);
  });
}

bool names_only_tasks_of(const JobQuery& query, JobId array) {
  const auto& refs = query.filter.refs;
  return !refs.empty() && std::ranges::find(refs, JobRef{array}) == refs.end();
}

class Lister {
 public:
  Lister(const Cluster& cluster, const JobQuery& query, UserId caller, const ListingRange& range)
      : cluster_(cluster), query_(query), caller_(caller), range_(range) {}

  ListingPart run(const std::vector<Job>& stored) {
    stored_ = stored;
    if (query_.filter.refs.empty()) {
      scan();
    } else {
      for (const JobId id : covered_jobs()) {
        if (!take(cluster_.jobs.at(id))) break;
      }
    }
    if (!part_.reached && take_stored_before(std::nullopt)) part_.reached = range_.through;
    return std::move(part_);
  }

 private:
  void scan() {
    JobFilter wanted = query_.filter;
    // The table can then pass over the waiting jobs without unpacking them.
    if (!query_.live) wanted.states = {JobState::Completed};
    cluster_.jobs.scan(range_.after, wanted, caller_, [this](const Job& job) { return take(job); });
  }

  std::set<JobId> covered_jobs() const {
    std::set<JobId> ids;
    for (const JobRef& ref : query_.filter.refs) {
      const Job* job = cluster_.jobs.find(ref.id);
      if (job != nullptr && ref.id > range_.after && covers(ref, *job)) ids.insert(ref.id);
      if (query_.without_tasks && !ref.tasks) continue;
      for (const JobId task : cluster_.jobs.tasks_of(ref.id)) {
        if (task > range_.after && covers(ref, cluster_.jobs.at(task))) ids.insert(task);
      }
    }
    return ids;
  }

  // These three return whether the part goes on.
  bool take(const Job& job) {
    if (range_.through && job.id > *range_.through) return false;
    if (!take_stored_before(job.id)) return false;
    // What is in memory is at least as new as what was read from the store.
    if (!stored_.empty() && stored_.front().id == job.id) stored_ = stored_.subspan(1);
    if (!has_ended(job.state)) {
      add_live(job);
    } else if (query_.ended && matches_ended(query_, job, caller_)) {
      add_ended(job);
    }
    return count(job.id);
  }

  bool take_stored_before(std::optional<JobId> end) {
    while (!stored_.empty() && (!end || stored_.front().id < *end)) {
      const Job& job = stored_.front();
      stored_ = stored_.subspan(1);
      // One that is in memory and was passed over has been requeued.
      if (cluster_.jobs.find(job.id) == nullptr) add_ended(job);
      if (!count(job.id)) return false;
    }
    return true;
  }

  bool count(JobId id) {
    if (++effort_ < kEffortPerPart) return true;
    part_.reached = id;
    return false;
  }

  void add(JobView view) {
    effort_ += kEffortPerView + view.node_names.size() + view.job.steps.size();
    part_.views.push_back(std::move(view));
  }

  void add_ended(const Job& job) {
    if (job.id <= range_.ended_after || part_.ended == range_.most_ended) return;
    ++part_.ended;
    add(view_of(cluster_, job, false));
    if (job.array) add_named_unborn(job, job.array->dropped, JobState::Cancelled);
  }

  void add_live(const Job& job) {
    if (!matches_attributes(query_.filter, job, caller_)) return;
    if (query_.submitted_until && job.submitted > *query_.submitted_until) return;
    if (job.array) return add_live_array(job);
    if (!query_.live || !matches_state(query_.filter, job.state)) return;
    if (!job.task || has_own_view(job) || may_be_missed(job)) {
      add(view_of(cluster_, job, query_.explain));
    }
  }

  bool has_own_view(const Job& task) const {
    if (names_task(query_, task)) return true;
    if (query_.without_tasks) return false;
    if (!query_.fold_arrays || task.state != JobState::Pending) return true;
    // The array's view cannot stand for a task that was held or updated by itself.
    const Job& array = cluster_.jobs.at(task.task->array);
    return task.hold != array.hold || (task.spec != array.spec && *task.spec != *array.spec);
  }

  // A task that was requeued or released after an earlier part showed its array.
  bool may_be_missed(const Job& task) const {
    const auto has_changed = [this](const Job& job) {
      return job.changes.size() > 1 && job.changes.back().at >= range_.began;
    };
    const JobId array = task.task->array;
    return !query_.without_tasks && array <= range_.after &&
           (has_changed(task) || has_changed(cluster_.jobs.at(array)));
  }

  void add_live_array(const Job& array) {
    if (query_.live) {
      JobView view = view_of(cluster_, array, query_.explain);
      if (names_only_tasks_of(query_, array.id) ||
          !matches_state(query_.filter, JobState::Pending)) {
        view.waiting_tasks = {};
      }
      for (const JobId id : cluster_.jobs.tasks_of(array.id)) {
        const Job& task = cluster_.jobs.at(id);
        if (has_own_view(task)) view.waiting_tasks.erase(task.task->index);
        ++effort_;
      }
      if (!view.waiting_tasks.empty() || matches_state(query_.filter, array.state)) {
        add(std::move(view));
      }
      add_named_unborn(array, array.array->unborn, JobState::Pending);
    }
    if (query_.ended) add_named_unborn(array, array.array->dropped, JobState::Cancelled);
  }

  // Views for the tasks among `indices` that the query names.
  void add_named_unborn(const Job& array, IndexSet indices, JobState state) {
    if (!matches_state(query_.filter, state)) return;
    for (const JobRef& ref : query_.filter.refs) {
      if (ref.id != array.id || !ref.tasks) continue;
      indices.extract(*ref.tasks).for_each([&](std::uint32_t index) {
        add(view_of_unborn(cluster_, array, index, query_.explain));
      });
    }
  }

  const Cluster& cluster_;
  const JobQuery& query_;
  UserId caller_;
  ListingRange range_;
  std::span<const Job> stored_;  // What is left of it.
  std::size_t effort_ = 0;
  ListingPart part_;
};

}  // namespace

ListingPart list_part(Cluster& cluster, const JobQuery& query, UserId caller,
                      const ListingRange& range, const std::vector<Job>& stored, Time now) {
  cluster.advance(now);
  if (range.after == JobId{} && query.live) cluster.planner.refresh_forecasts(cluster.now);
  return Lister{cluster, query, caller, range}.run(stored);
}

}  // namespace rota::core
