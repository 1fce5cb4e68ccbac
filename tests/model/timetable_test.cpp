#include "model/timetable.h"

#include <doctest/doctest.h>

#include <random>

#include "model/accounts.h"
#include "model/time_text.h"
#include "refusal.h"

namespace rota {
namespace {

using namespace std::chrono_literals;

Time utc(const char* text) { return parse_time(text, Time{}).value(); }

// Summer time in 2027, as in Stockholm.
std::shared_ptr<const Zone> sweden() {
  return std::make_shared<const Zone>(
      1h,
      std::vector<Zone::Change>{{utc("2027-03-28T01:00Z"), 2h}, {utc("2027-10-31T01:00Z"), 1h}});
}

std::string reworded(const char* text) { return format_week_hours(parse_week_hours(text).value()); }

}  // namespace

TEST_CASE("hours are read as people write them, and printed in one way") {
  CHECK(reworded("Mon-Fri 00:00-08:00; Sat-Sun") == "Mon-Fri 00:00-08:00; Sat-Sun");
  CHECK(reworded("sun 00:00-23:59") == "Sun");
  CHECK(reworded("monday, WED 9-12") == "Mon 09:00-12:00; Wed 09:00-12:00");
  CHECK(reworded("Fri \u2013 Mon") == "Mon; Fri-Sun");
  CHECK(reworded("Sun 22:00 - 6:00") == "Mon 00:00-06:00; Sun 22:00-24:00");
  CHECK(reworded("22:00-06:00") == "Mon-Sun 00:00-06:00,22:00-24:00");
  CHECK(longest_stretch(parse_week_hours("Mon-Fri 0:00-8:00; Sat-Sun").value()) == 56h);
  CHECK_REFUSED(parse_week_hours("Mon-Fry"), "'Fry' is not a day");
  CHECK_REFUSED(parse_week_hours("Mon 9:00"), "a range of times");
  CHECK_REFUSED(parse_week_hours("Mon 9:00-25:00"), "a time of day");
  CHECK_REFUSED(parse_week_hours("Mon 9-9"), "has no length");
  CHECK_REFUSED(parse_week_hours(" "), "a part of the week");
}

TEST_CASE("a night is an hour shorter or longer when summer time begins or ends") {
  const Timetable nights{kAllTime, parse_week_hours("00:00-08:00").value(), sweden()};
  const auto length = [&nights](const char* noon) {
    const Interval window = nights.window_after(utc(noon));
    return window.end - window.begin;
  };
  CHECK(length("2027-03-27T12:00Z") == 7h);
  CHECK(length("2027-10-30T12:00Z") == 9h);
  CHECK(nights.first_start_from(utc("2027-03-27T12:00Z"), 8h) == utc("2027-03-28T22:00Z"));
  CHECK(nights.first_start_from(utc("2027-05-01T12:00Z"), 9h) == kNever);
}

TEST_CASE("a timetable agrees with looking at the clock minute by minute") {
  const std::shared_ptr<const Zone> zone = sweden();
  for (unsigned seed = 1; seed <= 40; ++seed) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    WeekHours hours;
    for (int span = 0; span < 4; ++span) {
      // Away from the hour that is skipped or comes twice, where the clock has no one answer.
      const std::string text = compose("{} {}:00-{}:30", random() % 2 == 0 ? "Sat-Mon" : "Wed",
                                       4 + random() % 20, 4 + random() % 20);
      hours = united(hours, parse_week_hours(text).value());
    }
    REQUIRE(parse_week_hours(format_week_hours(hours)).value() == hours);
    const Timetable table{kAllTime, hours, zone};
    const Time from = utc(seed % 2 == 0 ? "2027-03-26T00:00Z" : "2027-10-29T00:00Z");
    for (Time time = from; time < from + 96h; time += 15min) {
      // 1970-01-05 was a Monday.
      const auto second = (zone->face(time).time_since_epoch() - 96h) / 1s % kWeekSeconds;
      const bool open = std::ranges::any_of(
          hours, [second](WeekSpan span) { return span.begin <= second && second < span.end; });
      REQUIRE(table.holds({time, time + 1ms}) == open);
      REQUIRE((table.first_start_from(time, 1min) == time) == open);
      REQUIRE((table.last_start_until(time, 1min) == time) == open);
    }
  }
}

TEST_CASE("a grant's period follows the local calendar") {
  const auto around = [](GrantPeriod kind) {
    return period_around(kind, *sweden(), utc("2027-10-31T22:30Z"));
  };
  CHECK(around(GrantPeriod::Day) == Interval{utc("2027-10-30T22:00Z"), utc("2027-10-31T23:00Z")});
  CHECK(around(GrantPeriod::Week).begin == utc("2027-10-24T22:00Z"));
  CHECK(around(GrantPeriod::Month) == Interval{utc("2027-09-30T22:00Z"), utc("2027-10-31T23:00Z")});
  CHECK(around(GrantPeriod::Quarter).end == utc("2027-12-31T23:00Z"));
  CHECK(around(GrantPeriod::Year).begin == utc("2026-12-31T23:00Z"));
}

}  // namespace rota
