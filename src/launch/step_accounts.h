// What a supervisor notes and measures of a step's tasks on its node. See model/step_records.h.
#pragma once

#include <sys/types.h>

#include "launch/job_variables.h"
#include "launch/step_messages.h"

namespace rota::launch {

// This node's part of the record of a step that starts now.
StepRecord begin_step_record(const JobSite& site, const Start& order);

// A running task with its descendants, as /proc has them now.
TaskSample sample_task(pid_t process, std::uint32_t rank);

}  // namespace rota::launch
