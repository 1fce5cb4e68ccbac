// What a job's queue gives it and allows it.
#pragma once

#include <string>
#include <vector>

#include "model/settings.h"

namespace rota::policy {

// Fills in the queue and the time limit, and checks the limit. Returns what the user should be
// told about the defaults that applied.
Result<std::vector<std::string>> apply_queue(const Settings& settings, JobSpec& spec);

}  // namespace rota::policy
