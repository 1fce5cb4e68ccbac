// Searches among ended jobs. A search by refs or by end time uses an index. Any other reads from
// the newest job back, until it has `newest` of them.
#pragma once

#include <vector>

#include "model/views.h"
#include "store/sqlite.h"

namespace rota::store {

// In the order of ids.
Result<std::vector<Job>> search_history(Database& database, const JobQuery& query, UserId caller);

}  // namespace rota::store
