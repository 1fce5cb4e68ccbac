// Brings hosts in line with the sources: one run finds what differs, and others send that.
#pragma once

#include <map>
#include <vector>

#include "cli/fleet/sync_sources.h"
#include "cli/fleet/targets.h"

namespace rota::cli {

struct SyncedHost {
  client::HostOutcome outcome;                    // Of its last run.
  std::map<std::uint32_t, SyncFinding> findings;  // By index: what was done, or would be.

  // Why the host as a whole failed, if it did.
  std::string failure() const;
  bool ok() const;
};

Result<std::vector<SyncedHost>> sync_hosts(Targets& targets, std::vector<std::string> hosts,
                                           const SyncSources& sources, bool dry_run);

}  // namespace rota::cli
