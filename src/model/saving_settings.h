// [power_saving]: which idle nodes are switched off, and how long they need to come back.
#pragma once

#include <string>
#include <vector>

#include "model/time.h"

namespace rota {

struct SavingSettings {
  std::vector<std::string> nodes;  // Sorted. Empty is all.
  Duration idle_time = std::chrono::minutes{30};
  Duration boot_time = std::chrono::minutes{10};
  std::int32_t stay_on = 0;  // Of those nodes, so many that are in service are not asleep.
};

}  // namespace rota
