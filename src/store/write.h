#pragma once

#include "store/sqlite.h"
#include "store/store.h"

namespace rota::store {

// Writes the batch's rows in their order, inside the caller's transaction.
Result<void> write_batch(Database& database, const Batch& batch);

// The highest job id ever given.
Result<JobId> last_job(Database& database);

}  // namespace rota::store
