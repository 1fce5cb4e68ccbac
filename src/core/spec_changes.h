// Making a change to an array in a task that has changes of its own.
#pragma once

#include "model/job_spec.h"

namespace rota::core {

// `own`, with what `after` has wherever that is not what `before` had.
JobSpec with_changes(JobSpec own, const JobSpec& before, const JobSpec& after);

}  // namespace rota::core
