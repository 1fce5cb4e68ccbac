// The store's format. Records are model/codec.h blobs, beside the few columns that lookups need.
//
// The commit is the hot path, and it costs what it dirties. So a job's start rewrites one row and
// no index, a replanned job rewrites only its small booking, and the counters are rarely written.
#pragma once

#include "store/sqlite.h"

namespace rota::store {

inline constexpr std::int64_t kFormatVersion = 1;

// Checks the file, makes the tables if it is empty, and turns on WAL mode with full sync.
// It writes nothing to a file that it refuses.
Result<void> prepare_for_writing(Database& database);
Result<void> prepare_for_reading(Database& database);

}  // namespace rota::store
