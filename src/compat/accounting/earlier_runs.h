// The runs that requeued jobs had before their present one, from the ledger.
#pragma once

#include <map>
#include <vector>

#include "client/connection.h"

namespace rota::compat::accounting {

// By job, oldest first: the job as it was when that run ended, without steps. A run that ended in a
// requeue has the state Cancelled and the fate Pending.
using EarlierRuns = std::map<JobId, std::vector<JobView>>;

Result<EarlierRuns> earlier_runs(client::Connection& cluster, const std::vector<JobView>& jobs);

}  // namespace rota::compat::accounting
