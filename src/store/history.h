// Searches among ended jobs, a piece at a time, so that no call takes long however old the cluster.
// A search by refs or by end time uses an index while that leaves few jobs to look at.
#pragma once

#include <optional>
#include <vector>

#include "model/views.h"
#include "store/sqlite.h"

namespace rota::store {

struct HistoryWalk {
  JobId past{};  // The walk starts beyond this id, or with 0 at its end of the history.
  bool downward = false;
  std::size_t most = 0;  // Matches.
};

struct HistoryPiece {
  std::vector<Job> jobs;  // In the order of the walk. There may be none, and yet more to come.
  std::optional<JobId> reached;  // Where the walk goes on; empty at its end.
};

// The ended jobs, arrays and tasks that `query` selects, but for its `newest`.
Result<HistoryPiece> walk_history(Database& database, const JobQuery& query, UserId caller,
                                  const HistoryWalk& walk);

}  // namespace rota::store
