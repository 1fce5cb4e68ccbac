// Taking old jobs out of the store. Their runs stay in the ledger.
//
// An array goes together with all of its tasks, or stays with them. So does a job that a live one
// names in its dependency.
#pragma once

#include <optional>
#include <unordered_set>
#include <vector>

#include "model/ledger.h"
#include "store/sqlite.h"

namespace rota::store {

// Tells a job's record from any later or other one.
struct JobPrint {
  JobId id{};
  std::int64_t digest = 0;
};

// The jobs and arrays that must stay although they may have ended before `until`.
using NeededJobs = std::unordered_set<JobId>;
Result<NeededJobs> find_needed_jobs(Database& database, Time until);

struct OldJobs {
  std::vector<Job> jobs;  // By id. There may be none, and yet more to come.
  std::vector<JobPrint> prints;
  std::vector<LedgerEntry> runs;
  std::uint64_t kept = 0;
  std::optional<JobId> reached;  // Empty at the end.
};

// The next piece of the jobs above `after` that ended before `until` and may go.
Result<OldJobs> read_old_jobs(Database& database, Time until, JobId after,
                              const NeededJobs& needed);

// Removes those that are unchanged and may still go, and returns how many. An array must come after
// its tasks. No id is given again.
Result<std::uint64_t> remove_old_jobs(Database& database, Time until,
                                      const std::vector<JobPrint>& jobs, const NeededJobs& needed);
// Removes the scripts of those that are not in the store.
Result<void> remove_stray_payloads(Database& database, const std::vector<JobPrint>& jobs);

// The latest `until` by which a job was removed.
Result<std::optional<Time>> archived_until(Database& database);

}  // namespace rota::store
