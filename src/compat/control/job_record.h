// A job as `scontrol show job` prints it, with the keys of Slurm 22.05 in their order.
#pragma once

#include "compat/control/record.h"
#include "model/views.h"

namespace rota::compat::control {

// A redacted view gives only the keys that are public. `details` adds what it has on each node.
Record job_record(const JobView& view, bool details, Time now);

}  // namespace rota::compat::control
