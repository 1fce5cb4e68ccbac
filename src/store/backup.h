// Copying a store while its controller runs, and putting a copy into service.
#pragma once

#include <string>

#include "model/result.h"
#include "model/time.h"

namespace rota::store {

// Fills `copy`, an empty file, with one state of the store, and checks every page of it. The
// controller's commits do not wait for it.
Result<void> copy_store(const std::string& path, const std::string& copy);

// Checks the copy at `path`, which was `made` earlier. The cluster has gone on since, so this lifts
// its epoch and its last job id above any given meanwhile: by the clock, and by what can still be
// read of the store at `replaced`.
Result<void> revive_copy(const std::string& path, const std::string& replaced, Time made, Time now);

// Makes an empty store for a cluster whose own is lost, with both counters lifted likewise.
Result<void> make_successor(const std::string& path, Time now);

}  // namespace rota::store
