// Which of several clusters each id of an scancel is for. Each cluster numbers its own jobs, so to
// send an id to all of them, as Slurm does, would cancel jobs that nobody meant.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "client/clusters.h"
#include "compat/batch/scancel_options.h"

namespace rota::compat {

// For each id of the command, the cluster on which the caller has such a job to cancel, or had one
// within the last day. An id with none is for the first. It fails if an id has several, or if a
// cluster does not answer and so might be the one.
Result<std::map<JobId, std::string>> find_clusters_of_ids(
    const ScancelOptions& options, std::vector<client::KnownCluster> clusters);

}  // namespace rota::compat
