// The ledger's table: one row for each job that has run, with all of its runs that have ended.
//
// The row has the job's id, so that its pages leave etcd together with the job's, and so that a
// walk by id meets each run once however the table changes between its pieces.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "model/ledger.h"
#include "model/records.h"
#include "store/sqlite.h"

namespace rota::store {

// Inside the caller's transaction. Names are taken from the jobs of the same commit.
Result<void> write_runs(Database& database, const Records& records);

// The rows that are left to look at: those above `after`, up to `last`.
struct LedgerWalk {
  JobId after{};
  JobId last{};
  bool done() const { return after >= last; }
  ROTA_FIELDS(after, last)
};

// It covers every row that has a run in `range` now.
Result<LedgerWalk> begin_ledger_walk(Database& database, Interval range);

// Gets the runs of one job, by attempt; some may lie outside the range. They last for the call.
using RunsVisitor = std::function<Next(const std::vector<LedgerEntry>&)>;
// Moves `walk` on by one piece, which takes some milliseconds, or less far if `visit` stops it.
Result<void> walk_ledger(Database& database, Interval range, LedgerWalk& walk,
                         const RunsVisitor& visit);

Result<std::vector<LedgerEntry>> runs_of(Database& database, JobId job);

}  // namespace rota::store
