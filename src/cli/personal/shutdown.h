// Stops a personal cluster's processes.
//
// They are found by their command lines, which name the cluster's folder, because a keeper that was
// killed leaves processes that are nobody's children.
#pragma once

#include "cli/personal/folder.h"
#include "model/time.h"

namespace rota::cli::personal {

// The broker goes first, since it needs the others to stop the nodes. Then the controller, so that
// it starts no waiting job. Returns whether any was running.
bool stop_daemons(const Folder& folder);

// After stop_daemons. Each supervisor stops its job and leaves the outcome for the next start.
bool stop_supervisors(const Folder& folder, Duration kill_grace);

// For a subreaper: kills and reaps every descendant, such as the job of a supervisor that died.
void kill_descendants();

}  // namespace rota::cli::personal
