// What a node prepares for a job in cluster compatibility mode: one folder, which ends with the
// job.
//
//   nodes   the node file
//   bin/    ssh, scp, sftp and rsh: scripts that call Rota's remote shell (cli/session/job_ssh.h)
//   real/   the system's own programs
//   etc/    name service files
//   keys/   the only part that the owner can write: this node's throw-away keys
//
// Where the job has mounts, the folder is in memory at one path on every node, and its scripts and
// name service files cover the system's. Nothing runs until somebody calls ssh.
#pragma once

#include "node/supervisor_loop.h"

namespace rota::node {

// After the job's other mounts. Sets site.ccm_folder. Does nothing for other jobs.
Result<void> set_up_ccm(launch::JobSite& site, const FencePlan& plan, Fence& fence,
                        SupervisorLoop& loop);

}  // namespace rota::node
