#include "controller/recall.h"

#include "core/control.h"
#include "model/limits.h"

namespace rota::controller {

Recall::~Recall() {
  for (const JobId id : recalled_) cluster_.jobs.forget(id);
}

Result<void> Recall::job(const JobRef& ref) {
  Result<void> result = by_id(ref.id);
  if (!result || !ref.tasks || ref.tasks->size() > core::kMaxNamedTasks) return result;
  ref.tasks->for_each([&](std::uint32_t index) {
    const ArrayTask task{ref.id, index};
    if (result && !cluster_.jobs.find_task(task)) result = take(reader_.find_task(task));
  });
  return result;
}

Result<void> Recall::dependency(const Dependency& dependency) {
  if (dependency.conditions.size() > kMaxDependencies) return {};  // The event refuses it.
  for (const Condition& condition : dependency.conditions) {
    if (condition.kind == DependencyKind::Singleton) continue;
    if (Result<void> result = by_id(condition.job); !result) return result;
  }
  return {};
}

Result<void> Recall::submission(UserId owner, const std::string& key) {
  if (key.empty() || cluster_.jobs.find_submission(owner, key)) return {};
  return take(reader_.find_submission(owner, key));
}

Result<void> Recall::by_id(JobId id) {
  if (id > cluster_.jobs.last_id()) return {};
  if (cluster_.jobs.find(id) == nullptr) {
    if (Result<void> result = take(reader_.find_job(id)); !result) return result;
  }
  const Job* job = cluster_.jobs.find(id);
  return job != nullptr && job->task ? by_id(job->task->array) : Result<void>{};
}

Result<void> Recall::take(Result<std::optional<Job>> found) {
  if (!found) return pass_on(found);
  if (!*found) return {};
  const JobId id = (*found)->id;
  if (cluster_.jobs.recall(std::move(**found))) recalled_.push_back(id);
  return {};
}

}  // namespace rota::controller
