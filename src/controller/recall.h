// Recall: brings ended jobs back from the store for the length of one event, since core/ keeps
// only live ones.
#pragma once

#include <vector>

#include "core/cluster.h"
#include "model/job_ref.h"
#include "store/store.h"

namespace rota::controller {

class Recall {
 public:
  Recall(core::Cluster& cluster, store::Store& reader) : cluster_(cluster), reader_(reader) {}
  Recall(const Recall&) = delete;
  Recall& operator=(const Recall&) = delete;
  // Lets go of those that the event did not change.
  ~Recall();

  // With the tasks that it names, and with a task its array.
  Result<void> job(const JobRef& ref);
  Result<void> dependency(const Dependency& dependency);
  Result<void> submission(UserId owner, const std::string& key);

 private:
  Result<void> by_id(JobId id);
  Result<void> take(Result<std::optional<Job>> found);

  core::Cluster& cluster_;
  store::Store& reader_;
  std::vector<JobId> recalled_;
};

}  // namespace rota::controller
