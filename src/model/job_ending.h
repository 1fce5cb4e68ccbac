// How a job ended, in words.
#pragma once

#include <string>
#include <string_view>

#include "model/job.h"

namespace rota {

// Completes "Job 812 ...": "completed", "was cancelled".
std::string_view fate_verb(JobState state);
// What the record says of how the job ended. May be empty.
std::string last_note(const Job& job);

}  // namespace rota
