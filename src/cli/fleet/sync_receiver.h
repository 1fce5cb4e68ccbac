// The far side of `rota sync`. See cli/fleet/sync_entry.h.
#pragma once

#include "model/result.h"

namespace rota::cli {

// From stdin. An entry that fails is a finding; only a broken input is a failure.
Result<void> receive_entries(bool dry_run);

}  // namespace rota::cli
