#include "core/job_table.h"

namespace rota::core {

Job& JobTable::insert(Job job) {
  const JobId id = job.id;
  reserve_ids_through(id);
  if (job.task) tasks_[{job.task->array, job.task->index}] = id;
  if (!job.key.empty()) submissions_[{job.owner.uid, job.key}] = id;
  return jobs_.emplace_hint(jobs_.end(), id, std::move(job))->second;
}

bool JobTable::recall(Job job) {
  if (jobs_.contains(job.id)) return false;
  insert(std::move(job));
  return true;
}

void JobTable::forget(JobId id) {
  const Job* job = find(id);
  if (job == nullptr || !has_ended(job->state) || unsaved_.contains(id)) return;
  if (job->task) tasks_.erase({job->task->array, job->task->index});
  if (!job->key.empty()) submissions_.erase({job->owner.uid, job->key});
  jobs_.erase(id);
}

Job* JobTable::find(JobId id) {
  const auto found = jobs_.find(id);
  return found == jobs_.end() ? nullptr : &found->second;
}

const Job* JobTable::find(JobId id) const {
  const auto found = jobs_.find(id);
  return found == jobs_.end() ? nullptr : &found->second;
}

std::optional<JobId> JobTable::find_task(ArrayTask task) const {
  const auto found = tasks_.find({task.array, task.index});
  return found == tasks_.end() ? std::nullopt : std::optional{found->second};
}

std::optional<JobId> JobTable::find_submission(UserId owner, const std::string& key) const {
  const auto found = submissions_.find({owner, key});
  return found == submissions_.end() ? std::nullopt : std::optional{found->second};
}

std::vector<JobId> JobTable::tasks_of(JobId array) const {
  std::vector<JobId> ids;
  for (auto task = tasks_.lower_bound({array, 0});
       task != tasks_.end() && task->first.first == array; ++task) {
    ids.push_back(task->second);
  }
  return ids;
}

}  // namespace rota::core
