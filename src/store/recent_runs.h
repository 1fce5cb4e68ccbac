// The ledger read from its newest end, for a picture that can hold only so many runs.
#pragma once

#include <functional>
#include <optional>

#include "model/ledger.h"
#include "store/sqlite.h"

namespace rota::store {

// Visits the runs that have a part in `range`, those of the jobs that ended last first.
Result<void> visit_recent_runs(Database& database, Interval range,
                               const std::function<Next(const LedgerEntry&)>& visit);

// The promise under which a run started. Only a job's last run has left one.
Result<std::optional<Time>> promise_of_run(Database& database, RunKey run);

}  // namespace rota::store
