// WeekHours: a part of every week, by the clock on the wall.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/fields.h"
#include "model/result.h"
#include "model/time.h"

namespace rota {

inline constexpr std::int32_t kDaySeconds = 24 * 3600;
inline constexpr std::int32_t kWeekSeconds = 7 * kDaySeconds;

// In seconds from Monday 00:00, up to but not including `end`.
struct WeekSpan {
  std::int32_t begin = 0;
  std::int32_t end = 0;

  auto operator<=>(const WeekSpan&) const = default;
  ROTA_FIELDS(begin, end)
};

// Sorted and apart, within one week. Empty is never, unless its holder says otherwise.
using WeekHours = std::vector<WeekSpan>;

inline WeekHours whole_week() { return {{0, kWeekSeconds}}; }
bool well_formed(const WeekHours& hours);
WeekHours united(const WeekHours& one, const WeekHours& other);
WeekHours intersected(const WeekHours& one, const WeekHours& other);
WeekHours inverted(const WeekHours& hours);
// The longest unbroken stretch, which may run from Sunday into Monday. kMaxDuration for all week.
Duration longest_stretch(const WeekHours& hours);

// Days, times or both: "Sat-Sun", "Mon,Wed 9:00-12:00", "22:00-06:00". A time that ends before it
// begins runs into the next day, and 23:59 as an end is midnight. Semicolons join several.
Result<WeekHours> parse_week_hours(std::string_view text);
// "Mon-Fri 00:00-08:00; Sat-Sun", which parse_week_hours reads back. "never" if it is empty.
std::string format_week_hours(const WeekHours& hours);

}  // namespace rota
