// Time is UTC in whole milliseconds. Zones exist only in model/time_text.h.
#pragma once

#include <chrono>

#include "model/fields.h"

namespace rota {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::time_point<std::chrono::system_clock, Duration>;

// Later than any real time, yet far enough from overflow that durations can be added to it.
inline constexpr Time kNever{Duration{Duration::max().count() / 4}};

// From `begin` up to, but not including, `end`.
struct Interval {
  Time begin{};
  Time end{};
  bool operator==(const Interval&) const = default;
  ROTA_FIELDS(begin, end)
};

inline Time wall_clock() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

}  // namespace rota
