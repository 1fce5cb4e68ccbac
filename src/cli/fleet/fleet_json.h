// What `rota exec` and `rota sync` print with --json: one object for each host.
#pragma once

#include <string>

#include "cli/fleet/sync_hosts.h"

namespace rota::cli {

std::string exec_json(const client::HostOutcome& outcome);
std::string sync_json(const SyncedHost& host, const std::vector<SyncSource>& sources);

}  // namespace rota::cli
