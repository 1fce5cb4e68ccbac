// The times of model/time_text.h. Its durations are in duration_text.cpp.
#include "model/time_text.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "model/local_time.h"
#include "model/text.h"

namespace rota {
namespace {

using std::chrono::days;
using std::chrono::hours;
using std::chrono::minutes;
using std::chrono::seconds;

constexpr std::string_view kDigits = "0123456789";
// Further ahead than this, the seconds of a time are noise.
constexpr minutes kNearFuture{10};

struct NamedOffset {
  std::string_view name;
  hours offset;
};
constexpr std::array<NamedOffset, 3> kNamedDays{
    {{"yesterday", days{-1}}, {"today", days{0}}, {"tomorrow", days{1}}}};
constexpr std::array<NamedOffset, 5> kNamedHours{{{"midnight", hours{0}},
                                                  {"elevenses", hours{11}},
                                                  {"noon", hours{12}},
                                                  {"fika", hours{15}},
                                                  {"teatime", hours{16}}}};

std::time_t whole_seconds(Time time) {
  return std::chrono::floor<seconds>(time).time_since_epoch().count();
}

Duration local_offset(Time time) { return seconds{local_fields(time).tm_gmtoff}; }

// The face of the local clock at the start of the day that holds `time`.
Time local_day(Time time) {
  const Duration face = (time + local_offset(time)).time_since_epoch();
  return Time{std::chrono::floor<days>(face)};
}

std::string date_text(const std::tm& fields) {
  return compose("{:04}-{:02}-{:02}", fields.tm_year + 1900, fields.tm_mon + 1, fields.tm_mday);
}

bool skip(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::optional<int> take_number(std::string_view& text, std::size_t least_digits,
                               std::size_t most_digits, int most) {
  const std::string_view digits = take_while(text, kDigits);
  if (digits.size() < least_digits || digits.size() > most_digits) return std::nullopt;
  const auto value = static_cast<int>(parse_unsigned(digits).value_or(0));
  return value <= most ? std::optional{value} : std::nullopt;
}

std::optional<Time> take_date(std::string_view& text) {
  const auto year = take_number(text, 4, 4, 9999);
  const auto month = skip(text, "-") ? take_number(text, 1, 2, 12) : std::nullopt;
  const auto day = skip(text, "-") ? take_number(text, 1, 2, 31) : std::nullopt;
  if (!year || !month || !day) return std::nullopt;
  const std::chrono::year_month_day date = std::chrono::year{*year} / *month / *day;
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days{date};
}

// ":MM[:SS[.FFF]]".
std::optional<Duration> take_past_the_hour(std::string_view& text) {
  const auto minute = skip(text, ":") ? take_number(text, 2, 2, 59) : std::nullopt;
  if (!minute) return std::nullopt;
  if (!skip(text, ":")) return minutes{*minute};
  const auto second = take_number(text, 2, 2, 60);
  if (!second) return std::nullopt;
  const std::string_view fraction = text.starts_with('.') ? take_while(text, ".0123456789") : "0";
  const auto milliseconds = parse_scaled(fraction, 1000);
  if (!milliseconds) return std::nullopt;
  return minutes{*minute} + seconds{*second} + Duration{static_cast<int>(*milliseconds)};
}

// 16:40, 16:40:12.5, 4:40pm, 4pm, noon; in lower case.
std::optional<Duration> take_time_of_day(std::string_view& text) {
  for (const NamedOffset& named : kNamedHours) {
    if (skip(text, named.name)) return named.offset;
  }
  const auto hour = take_number(text, 1, 2, 23);
  const bool has_minutes = text.starts_with(':');
  const auto rest = has_minutes ? take_past_the_hour(text) : Duration{};
  if (!hour || !rest) return std::nullopt;
  take_while(text, " ");
  const bool afternoon = skip(text, "pm");
  if (afternoon || skip(text, "am")) {
    if (*hour < 1 || *hour > 12) return std::nullopt;
    return hours{*hour % 12 + (afternoon ? 12 : 0)} + *rest;
  }
  return has_minutes ? std::optional{hours{*hour} + *rest} : std::nullopt;
}

// Z, UTC, +01:00, +0100, +01.
std::optional<Duration> read_offset(std::string_view text) {
  if (text == "z" || text == "utc" || text == "gmt") return Duration{};
  const bool west = skip(text, "-");
  if (!west && !skip(text, "+")) return std::nullopt;
  std::string_view hour_digits = text.substr(0, 2);
  text.remove_prefix(hour_digits.size());
  const auto hour = take_number(hour_digits, 2, 2, 23);
  const auto minute = skip(text, ":") || !text.empty() ? take_number(text, 2, 2, 59) : 0;
  if (!hour || !minute || !text.empty()) return std::nullopt;
  return (hours{*hour} + minutes{*minute}) * (west ? -1 : 1);
}

std::optional<Duration> take_named_day(std::string_view& text) {
  for (const NamedOffset& named : kNamedDays) {
    if (skip(text, named.name)) return named.offset;
  }
  return std::nullopt;
}

// "tomorrow", "16:40", "tomorrow 16:40", "16:40 tomorrow".
std::optional<Time> read_nearby_time(std::string_view text, Time now) {
  std::optional<Duration> day = take_named_day(text);
  take_while(text, " ");
  const auto time_of_day = day && text.empty() ? Duration{} : take_time_of_day(text);
  take_while(text, " ");
  if (!day) day = take_named_day(text);
  if (!time_of_day || !text.empty()) return std::nullopt;
  const Time face = local_day(now) + *time_of_day;
  if (day) return local_instants(face + *day).front();
  for (const Time instant : local_instants(face)) {
    if (instant >= now) return instant;
  }
  return local_instants(face + days{1}).front();
}

}  // namespace

std::optional<WrittenTime> parse_written_time(std::string_view text) {
  const std::string lower = lower_case(trim(text));
  text = lower;
  const auto date = take_date(text);
  if (!date) return std::nullopt;
  if (text.empty()) return WrittenTime{.face = *date};
  if (take_while(text, " ").empty() && !skip(text, "t")) return std::nullopt;
  const auto time_of_day = take_time_of_day(text);
  if (!time_of_day) return std::nullopt;
  const auto offset = read_offset(trim(text));
  if (!offset && !text.empty()) return std::nullopt;
  return WrittenTime{.face = *date + *time_of_day, .offset = offset};
}

std::vector<Time> local_instants(Time face) {
  // mktime would pick either of two instants. The offsets a day to each side give both.
  const Duration before = local_offset(face - days{1});
  const Duration after = local_offset(face + days{1});
  std::vector<Time> instants;
  if (local_offset(face - before) == before) instants.push_back(face - before);
  if (after != before && local_offset(face - after) == after) instants.push_back(face - after);
  if (instants.empty()) instants.push_back(face - before);
  return instants;
}

Result<Time> parse_time(std::string_view text, Time now) {
  if (const auto written = parse_written_time(text)) {
    return written->offset ? written->face - *written->offset
                           : local_instants(written->face).front();
  }
  const std::string lower = lower_case(trim(text));
  std::string_view rest = lower;
  if (skip(rest, "now")) {
    rest = trim(rest);
    if (rest.empty()) return now;
    const bool past = skip(rest, "-");
    if (past || skip(rest, "+")) {
      // Slurm reads now+60 as seconds, though its other bare numbers are minutes.
      const Result<Duration> distance = parse_duration(rest, BareNumber::Seconds);
      if (!distance) return fail("in {}, {}", in_quotes(text), distance.error().message);
      return past ? now - *distance : now + *distance;
    }
  }
  if (const auto nearby = read_nearby_time(lower, now)) return *nearby;
  return fail("{} is not a valid time; write it as 16:40, tomorrow, now+2h or {}T16:40",
              in_quotes(text), date_text(local_fields(now)));
}

std::string format_rfc3339(Time time) {
  const std::time_t instant = whole_seconds(time);
  std::tm fields{};
  gmtime_r(&instant, &fields);
  const Duration fraction = time - std::chrono::floor<seconds>(time);
  return compose("{}T{:02}:{:02}:{:02}{}Z", date_text(fields), fields.tm_hour, fields.tm_min,
                 fields.tm_sec, fraction.count() == 0 ? "" : compose(".{:03}", fraction.count()));
}

std::string format_local(Time time, Time now) {
  if (time >= kNever) return "never";
  const Time shown = time - now > kNearFuture ? std::chrono::ceil<minutes>(time)
                                              : std::chrono::ceil<seconds>(time);
  const std::tm fields = local_fields(shown);
  std::string clock = compose("{:02}:{:02}", fields.tm_hour, fields.tm_min);
  if (fields.tm_sec != 0) clock += compose(":{:02}", fields.tm_sec);
  // In the hour that repeats, only the zone's name says which pass is meant.
  if (local_instants(shown + local_offset(shown)).size() > 1) {
    clock += compose(" {}", fields.tm_zone);
  }
  const Duration days_ahead = local_day(shown) - local_day(now);
  if (days_ahead == days{0}) return clock + " today";
  if (days_ahead == days{1}) return clock + " tomorrow";
  return compose("{} {}", date_text(fields), clock);
}

}  // namespace rota
