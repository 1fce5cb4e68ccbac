#include "model/job_filter.h"

#include <algorithm>

#include "model/wanted.h"

namespace rota {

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
  return (!filter.mine || job.owner.uid == caller) && admits(filter.names, job.spec->name) &&
         admits(filter.queues, job.spec->queue) && admits(filter.projects, job.spec->project) &&
         (admits(filter.users, job.owner.name) ||
          admits(filter.users, std::to_string(number(job.owner.uid))));
}

bool matches_state(const JobFilter& filter, JobState state) { return admits(filter.states, state); }

}  // namespace rota
