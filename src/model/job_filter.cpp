#include "model/job_filter.h"

#include <algorithm>

namespace rota {
namespace {

template <typename T>
bool allows(const std::vector<T>& wanted, const T& value) {
  return wanted.empty() || std::ranges::find(wanted, value) != wanted.end();
}

}  // namespace

bool covers(const JobRef& ref, const Job& job) {
  if (job.task && job.task->array == ref.id) {
    return !ref.tasks || ref.tasks->contains(job.task->index);
  }
  return job.id == ref.id && (!ref.tasks || job.array);
}

bool matches(const JobFilter& filter, const Job& job, UserId caller) {
  const auto covers_job = [&job](const JobRef& ref) { return covers(ref, job); };
  return matches_state(filter, job.state) && matches_attributes(filter, job, caller) &&
         (filter.refs.empty() || std::ranges::any_of(filter.refs, covers_job));
}

bool matches_attributes(const JobFilter& filter, const Job& job, UserId caller) {
  return (!filter.mine || job.owner.uid == caller) && allows(filter.names, job.spec->name) &&
         allows(filter.queues, job.spec->queue) && allows(filter.projects, job.spec->project) &&
         (allows(filter.users, job.owner.name) ||
          allows(filter.users, std::to_string(number(job.owner.uid))));
}

bool matches_state(const JobFilter& filter, JobState state) { return allows(filter.states, state); }

}  // namespace rota
