// JobTable: the jobs in memory, the ways to find them, and which of them await a commit.
//
// An ended job stays until it is stored and forget() is called. Whoever needs it later gets it
// from the store and hands it to recall(). In a long queue, waiting jobs are kept in their binary
// form, which takes a fifth of the room, and find() unpacks them unseen. A reference to a job is
// good until the next pack() or forget().
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/job.h"

namespace rota {
struct JobFilter;
}

namespace rota::core {

class JobTable {
 public:
  // Returns whether to go on.
  using Visit = std::function<bool(const Job&)>;

  Job& insert(Job job);
  // Whether it was not in memory already.
  bool recall(Job job);
  // Unless it has not ended, or has changed since the last take_unsaved().
  void forget(JobId id);
  // Packs the waiting jobs, if there are more than `pack_above` jobs in all.
  void pack();

  Job* find(JobId id) { return unpack(id); }
  const Job* find(JobId id) const { return unpack(id); }
  Job& at(JobId id) { return existing(id); }
  const Job& at(JobId id) const { return existing(id); }
  // Whether it has unmet conditions. It stays packed.
  bool is_dependent(JobId id) const;
  std::optional<JobId> find_task(ArrayTask task) const;
  std::optional<JobId> find_submission(UserId owner, const std::string& key) const;
  // The array's tasks that are in memory, by index.
  std::vector<JobId> tasks_of(JobId array) const;
  std::vector<JobId> ids() const;
  // Visits the jobs with ids above `after`, in order, each by a reference that lasts for the call.
  // It passes quickly over most of those that `filter` rejects, but `visit` must still apply it.
  void scan(JobId after, const JobFilter& filter, UserId caller, const Visit& visit) const;
  void scan(const Visit& visit) const;

  JobId last_id() const { return last_id_; }
  JobId next_id() const { return successor(last_id_); }
  void reserve_ids_through(JobId id) { last_id_ = std::max(last_id_, id); }

  void mark_unsaved(const Job& job) { unsaved_.insert(job.id); }
  std::set<JobId> take_unsaved() { return std::exchange(unsaved_, {}); }

  std::size_t pack_above = 2048;

 private:
  // What a filter may ask of a packed job. Names are hashed.
  struct Glance {
    UserId owner{};
    std::uint32_t owner_name = 0;
    std::uint32_t name = 0;
    std::uint32_t queue = 0;
    bool dependent = false;
  };
  struct Record {
    std::unique_ptr<Job> job;  // Null while it is packed.
    std::string packed;
    Glance glance;
  };
  class Sieve;

  Job* unpack(JobId id) const;
  Job& existing(JobId id) const;

  mutable std::map<JobId, Record> jobs_;
  mutable std::set<JobId> loose_;  // Waiting jobs that may be unpacked.
  std::map<std::pair<JobId, std::uint32_t>, JobId> tasks_;
  std::unordered_multimap<std::size_t, JobId> submissions_;  // By the hash of their keys.
  std::set<JobId> unsaved_;
  JobId last_id_{};
};

}  // namespace rota::core
