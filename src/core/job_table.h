// JobTable: the jobs in memory, the ways to find them, and which of them await a commit.
//
// An ended job stays until it is stored and forget() is called. Whoever needs it later gets it
// from the store and hands it to recall().
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/job.h"

namespace rota::core {

class JobTable {
 public:
  Job& insert(Job job);
  // Whether it was not in memory already.
  bool recall(Job job);
  // Unless it has not ended, or has changed since the last take_unsaved().
  void forget(JobId id);

  Job* find(JobId id);
  const Job* find(JobId id) const;
  Job& at(JobId id) { return jobs_.at(id); }
  const Job& at(JobId id) const { return jobs_.at(id); }
  std::optional<JobId> find_task(ArrayTask task) const;
  std::optional<JobId> find_submission(UserId owner, const std::string& key) const;
  // The array's tasks that are in memory, by index.
  std::vector<JobId> tasks_of(JobId array) const;
  const std::map<JobId, Job>& all() const { return jobs_; }

  JobId last_id() const { return last_id_; }
  JobId next_id() const { return successor(last_id_); }
  void reserve_ids_through(JobId id) { last_id_ = std::max(last_id_, id); }

  void mark_unsaved(const Job& job) { unsaved_.insert(job.id); }
  bool has_unsaved() const { return !unsaved_.empty(); }
  std::set<JobId> take_unsaved() { return std::exchange(unsaved_, {}); }

 private:
  std::map<JobId, Job> jobs_;
  std::map<std::pair<JobId, std::uint32_t>, JobId> tasks_;
  std::map<std::pair<UserId, std::string>, JobId> submissions_;
  std::set<JobId> unsaved_;
  JobId last_id_{};
};

}  // namespace rota::core
