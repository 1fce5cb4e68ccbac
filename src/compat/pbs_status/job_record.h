// A job's attributes, for `qstat -f` and for qselect to compare.
#pragma once

#include "compat/pbs_status/record.h"
#include "model/cluster_view.h"
#include "model/views.h"

namespace rota::compat::pbs_status {

// What the job lacks words for, as one from sbatch does, is worked out from what it asks for.
Record job_record(const JobView& view, const ClusterView& cluster, Time now);

}  // namespace rota::compat::pbs_status
