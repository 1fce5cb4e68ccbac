// Timetable: windows of real time, which are one interval or the same hours of every week.
#pragma once

#include <memory>
#include <optional>

#include "model/week_hours.h"
#include "model/zone.h"

namespace rota {

class Timetable {
 public:
  // After so long a timetable has shown every window that it has, summer time or not.
  static constexpr Duration kCycle = std::chrono::days{22};

  // The part of `bounds` that lies in `hours`; all of it if `hours` is empty.
  Timetable(Interval bounds, WeekHours hours, std::shared_ptr<const Zone> zone);

  // The first window that ends after `time`. It is at kNever if there is none.
  Interval window_after(Time time) const;
  // The last window that begins by `time`.
  std::optional<Interval> window_by(Time time) const;
  // The nearest start from which `length` lies in one window: kNever or empty if there is none.
  Time first_start_from(Time time, Duration length) const;
  std::optional<Time> last_start_until(Time time, Duration length) const;
  // Whether `interval` lies in one window.
  bool holds(Interval interval) const;
  // From then on it is the same every week, or has no window.
  Time settled() const;

 private:
  Interval in_week(Time monday, WeekSpan span) const;
  Time monday_of(Time time) const;

  Interval bounds_;
  WeekHours spans_;  // One that runs into Monday ends past the week. Empty is all the time.
  std::shared_ptr<const Zone> zone_;
};

inline constexpr Interval kAllTime{Time{-kNever.time_since_epoch()}, kNever};

}  // namespace rota
