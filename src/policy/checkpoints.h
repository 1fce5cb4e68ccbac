// What a job that can save its state may ask for.
#pragma once

#include <string>
#include <vector>

#include "model/settings.h"

namespace rota::policy {

// For a job whose queue and limit are settled: fills in the signal that quanta need and the grace,
// and adds what the user should be told.
Result<void> settle_checkpoint(const Settings& settings, JobSpec& spec,
                               std::vector<std::string>& remarks);

}  // namespace rota::policy
