// The marks on a chart's time axis.
#pragma once

#include <string>
#include <vector>

#include "model/time.h"

namespace rota::cli {

struct TimeMark {
  Time at{};
  std::string label;  // "14:30", "14:30:15", or at midnight "Jan 03".
};

// At round local times within `range`, at least `least` apart.
std::vector<TimeMark> time_marks(Interval range, Duration least);

}  // namespace rota::cli
