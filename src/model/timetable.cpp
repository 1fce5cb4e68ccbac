#include "model/timetable.h"

#include <algorithm>

namespace rota {
namespace {

constexpr std::chrono::days kWeekLength{7};

}  // namespace

Timetable::Timetable(Interval bounds, WeekHours hours, std::shared_ptr<const Zone> zone)
    : bounds_(bounds), spans_(std::move(hours)), zone_(std::move(zone)) {
  if (spans_ == whole_week()) spans_.clear();
  if (spans_.empty() || spans_.front().begin > 0 || spans_.back().end < kWeekSeconds) return;
  spans_.back().end += spans_.front().end;
  spans_.erase(spans_.begin());
}

Time Timetable::monday_of(Time time) const {
  const auto day = std::chrono::floor<std::chrono::days>(zone_->face(time));
  return day - (std::chrono::weekday{day} - std::chrono::Monday);
}

Interval Timetable::in_week(Time monday, WeekSpan span) const {
  return {std::max(bounds_.begin, zone_->instant(monday + std::chrono::seconds{span.begin})),
          std::min(bounds_.end, zone_->instant(monday + std::chrono::seconds{span.end}))};
}

Interval Timetable::window_after(Time time) const {
  if (time >= bounds_.end) return {kNever, kNever};
  if (spans_.empty()) return bounds_;
  time = std::max(time, bounds_.begin);
  const Time face = zone_->face(time);
  for (Time monday = monday_of(time) - kWeekLength; monday < face + kCycle; monday += kWeekLength) {
    for (const WeekSpan& span : spans_) {
      if (monday + std::chrono::seconds{span.end} <= face) continue;
      const Interval window = in_week(monday, span);
      if (window.end > std::max(time, window.begin)) return window;
    }
  }
  return {kNever, kNever};
}

std::optional<Interval> Timetable::window_by(Time time) const {
  if (time < bounds_.begin) return std::nullopt;
  if (spans_.empty()) return bounds_;
  time = std::min(time, bounds_.end);
  const Time face = zone_->face(time);
  for (Time monday = monday_of(time) + kWeekLength; monday > face - kCycle; monday -= kWeekLength) {
    for (auto span = spans_.rbegin(); span != spans_.rend(); ++span) {
      // The clock may have shown more before it was set back, but never by a day.
      if (monday + std::chrono::seconds{span->begin - kDaySeconds} > face) continue;
      const Interval window = in_week(monday, *span);
      if (window.begin <= time && window.begin < window.end) return window;
    }
  }
  return std::nullopt;
}

Time Timetable::first_start_from(Time time, Duration length) const {
  const Time give_up = std::max(time, bounds_.begin) + kCycle;
  while (time < give_up) {
    const Interval window = window_after(time);
    const Time start = std::max(time, window.begin);
    if (start >= kNever) break;
    if (start + length <= window.end) return start;
    time = window.end;
  }
  return kNever;
}

std::optional<Time> Timetable::last_start_until(Time time, Duration length) const {
  const Time give_up = std::min(time, bounds_.end) - kCycle;
  while (time > give_up) {
    const std::optional<Interval> window = window_by(time);
    if (!window) break;
    if (const Time start = std::min(time, window->end - length); start >= window->begin) {
      return start;
    }
    time = window->begin - Duration{1};
  }
  return std::nullopt;
}

bool Timetable::holds(Interval interval) const {
  const Interval window = window_after(interval.begin);
  return window.begin <= interval.begin && interval.end <= window.end;
}

Time Timetable::settled() const { return bounds_.end < kNever ? bounds_.end : bounds_.begin; }

}  // namespace rota
