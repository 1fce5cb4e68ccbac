// The variables by which a task differs from what its job and its step's layout imply.
#pragma once

#include "launch/device_variables.h"

namespace rota::launch {

// They win over step_variables(). `devices` is null if the task has all of the job's.
Environment task_share_variables(const JobSite& site, const Start& order,
                                 const DeviceDealer::Hand& devices);

}  // namespace rota::launch
