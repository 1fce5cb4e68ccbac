#include "model/time_text.h"

#include "local_zone.h"
#include "property.h"
#include "refusal.h"

namespace rota {
namespace {

using namespace std::chrono_literals;

Result<Duration> slurm_time(std::string_view text) {
  return parse_duration(text, BareNumber::Minutes);
}

Time at(std::string_view rfc3339) { return parse_time(rfc3339, Time{}).value(); }

std::string read_at(std::string_view text, std::string_view now) {
  return format_rfc3339(parse_time(text, at(now)).value());
}

TEST_CASE("durations have Slurm's meanings") {
  CHECK(slurm_time("90") == 90min);
  CHECK(slurm_time("3:20") == 3min + 20s);
  CHECK(slurm_time("36:00:00") == 36h);
  CHECK(slurm_time("2-12") == 60h);
  CHECK(slurm_time("2-12:30") == 60h + 30min);
  CHECK(slurm_time("2-12:30:05") == 60h + 30min + 5s);
}

TEST_CASE("a unit means the same everywhere, and a bare number does not") {
  for (const BareNumber bare : {BareNumber::Minutes, BareNumber::Seconds, BareNumber::Refused}) {
    for (const char* text : {"90m", "1h30m", "1.5h", "5400s", "1H 30min", "1.5 hours"}) {
      CHECK(parse_duration(text, bare) == 90min);
    }
    CHECK(parse_duration("250ms", bare) == 250ms);
    CHECK(parse_duration("0", bare) == 0s);
  }
  CHECK(parse_duration("90", BareNumber::Seconds) == 90s);
  CHECK_REFUSED(parse_duration("90", BareNumber::Refused), "write 90s, 90m or 90h");
  CHECK_REFUSED(slurm_time("1.5"), "1.5h");
}

TEST_CASE("a bad duration is refused with a good one") {
  for (const char* text : {"", "h", "1h30", "30m1h", "1:2:3:4", "1:", "2-", "1.5:00", "1x", "-5"}) {
    CHECK_REFUSED(slurm_time(text), "45m");
  }
  for (const char* text : {"3651d", "99999999999999999999999", "9999999999999999-0"}) {
    CHECK_REFUSED(slurm_time(text), "the longest duration is 3650d");
  }
}

TEST_CASE("a printed duration reads back") {
  CHECK(format_duration(90min) == "1h30m");
  CHECK(format_duration(48h + 1500ms) == "2d1s");
  CHECK(format_duration(0s) == "0s");
  test::check_property([] {
    const std::chrono::seconds duration{test::any_between(0, 3650 * 86400)};
    RC_ASSERT(parse_duration(format_duration(duration), BareNumber::Refused) == duration);
  });
}

TEST_CASE("times are read with their own zone, or else in the local one") {
  const test::LocalZone zone{test::kStockholm};
  CHECK(at("1970-01-01T01:00:01.5+01:00") == Time{1500ms});
  CHECK(at("2026-07-01 12:00:00-0230") == at("2026-07-01T14:30:00Z"));
  CHECK(at("2026-07-01T12:00") == at("2026-07-01T10:00:00Z"));
  CHECK(at("2026-01-01") == at("2025-12-31T23:00:00Z"));
}

TEST_CASE("a time of day is the next one, and words are relative to now") {
  const test::LocalZone zone{test::kStockholm};
  const std::string_view now = "2026-01-10T13:00:00Z";
  CHECK(read_at("16:40", now) == "2026-01-10T15:40:00Z");
  CHECK(read_at("4:40 PM", now) == "2026-01-10T15:40:00Z");
  CHECK(read_at("12am", now) == "2026-01-10T23:00:00Z");
  CHECK(read_at("noon", now) == "2026-01-11T11:00:00Z");
  CHECK(read_at("midnight", now) == "2026-01-10T23:00:00Z");
  CHECK(read_at("today", now) == "2026-01-09T23:00:00Z");
  CHECK(read_at("tomorrow", now) == "2026-01-10T23:00:00Z");
  CHECK(read_at("tomorrow 16:40", now) == "2026-01-11T15:40:00Z");
  CHECK(read_at("now", now) == now);
  CHECK(read_at("now+60", now) == "2026-01-10T13:01:00Z");
  CHECK(read_at("now+1hour", now) == "2026-01-10T14:00:00Z");
  CHECK(read_at("now-2d", now) == "2026-01-08T13:00:00Z");
}

TEST_CASE("a time that is no time is refused") {
  for (const char* text : {"", "16", "24:00", "12:60", "13pm", "2026-02-29", "2026-13-01", "soon",
                           "2026-01-01T", "2026-01-01T10:00+1", "01/02/2026", "nowish"}) {
    CHECK_REFUSED(parse_time(text, Time{}), "now+2h");
  }
  CHECK_REFUSED(parse_time("now+1y", Time{}), "not a duration");
}

TEST_CASE("as summer time ends, a repeated time is the first one that is still to come") {
  const test::LocalZone zone{test::kStockholm};
  CHECK(at("2026-10-25T02:30") == at("2026-10-25T00:30:00Z"));
  CHECK(read_at("02:30", "2026-10-24T20:00:00Z") == "2026-10-25T00:30:00Z");
  CHECK(read_at("02:30", "2026-10-25T01:10:00Z") == "2026-10-25T01:30:00Z");
  CHECK(read_at("09:00", "2026-10-24T20:00:00Z") == "2026-10-25T08:00:00Z");
  CHECK(read_at("tomorrow", "2026-10-24T22:30:00Z") == "2026-10-25T23:00:00Z");
}

TEST_CASE("as summer time ends, the zone's name tells the two passes apart") {
  const test::LocalZone zone{test::kStockholm};
  const Time now = at("2026-10-24T22:10:00Z");
  CHECK(format_local(at("2026-10-25T00:30:00Z"), now) == "02:30 CEST today");
  CHECK(format_local(at("2026-10-25T01:30:00Z"), now) == "02:30 CET today");
  CHECK(format_local(at("2026-10-25T22:30:00Z"), now) == "23:30 today");  // Over 24 hours on.
}

TEST_CASE("a time that summer time skips falls after the gap") {
  const test::LocalZone zone{test::kStockholm};
  CHECK(at("2026-03-29T02:30") == at("2026-03-29T03:30"));
}

TEST_CASE("a local time is rounded up, to seconds when it is near and else to minutes") {
  const test::LocalZone zone{test::kNewYork};
  const Time now = at("2026-12-31T16:38:00");
  CHECK(format_local(now + 2min, now) == "16:40 today");
  CHECK(format_local(now + 2min + 11001ms, now) == "16:40:12 today");
  CHECK(format_local(now + 1h + 1s, now) == "17:39 today");
  CHECK(format_local(at("2026-12-31T23:59:30"), now) == "00:00 tomorrow");
  CHECK(format_local(at("2027-01-03T09:00"), now) == "2027-01-03 09:00");
  CHECK(format_local(kNever, now) == "never");
}

TEST_CASE("RFC 3339 reads back exactly, and a local time never as earlier") {
  const test::LocalZone zone{test::kNewYork};
  test::check_property([] {
    const Time now{Duration{test::any_between<std::int64_t>(0, 4'000'000'000'000)}};
    const Time time = now + Duration{test::any_between(0, 300'000'000)};
    RC_ASSERT(parse_time(format_rfc3339(time), now) == time);
    const std::string local = format_local(time, now);
    RC_PRE(local.find(" E") == std::string::npos);
    const Time read = parse_time(local, now).value();
    RC_ASSERT(read >= time && read - time < 1min);
  });
}

}  // namespace
}  // namespace rota
