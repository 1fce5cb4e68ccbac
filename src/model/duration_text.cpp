// The durations of model/time_text.h.
#include <algorithm>
#include <array>
#include <optional>

#include "model/limits.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota {
namespace {

constexpr std::uint64_t kSecond = 1000;
constexpr std::uint64_t kMinute = 60 * kSecond;
constexpr std::uint64_t kHour = 60 * kMinute;
constexpr std::uint64_t kDay = 24 * kHour;
constexpr std::uint64_t kTooLong = Duration{kMaxDuration}.count() + 1;

struct Unit {
  std::string_view letter;
  std::string_view abbreviation;
  std::string_view word;
  std::uint64_t milliseconds;
};

constexpr std::array<Unit, 6> kUnits{{{"w", "wk", "week", 7 * kDay},
                                      {"d", "day", "day", kDay},
                                      {"h", "hr", "hour", kHour},
                                      {"m", "min", "minute", kMinute},
                                      {"s", "sec", "second", kSecond},
                                      {"ms", "msec", "millisecond", 1}}};

std::optional<std::uint64_t> unit_length(std::string_view name) {
  const std::string_view singular = name.ends_with('s') ? name.substr(0, name.size() - 1) : name;
  for (const Unit& unit : kUnits) {
    if (name == unit.letter || singular == unit.abbreviation || singular == unit.word) {
      return unit.milliseconds;
    }
  }
  return std::nullopt;
}

// Capped, so that a few of them can be added.
std::optional<std::uint64_t> amount(std::string_view number, std::uint64_t unit) {
  const std::optional<std::uint64_t> milliseconds = parse_scaled(number, unit);
  if (!milliseconds) return std::nullopt;
  return std::min(*milliseconds, kTooLong);
}

// 1h30m, "1.5 hours". Each unit is smaller than the one before.
std::optional<std::uint64_t> read_with_units(std::string_view text) {
  std::uint64_t total = 0;
  std::uint64_t previous_unit = kTooLong;
  while (!text.empty()) {
    const std::string_view number = take_while(text, "0123456789.");
    take_while(text, " ");
    const auto unit = unit_length(take_while(text, "abcdefghijklmnopqrstuvwxyz"));
    take_while(text, " ");
    if (!unit || *unit >= previous_unit) return std::nullopt;
    const auto part = amount(number, *unit);
    if (!part) return std::nullopt;
    total += *part;
    previous_unit = *unit;
  }
  return total;
}

// M:S, H:M:S, D-H, D-H:M, D-H:M:S.
std::optional<std::uint64_t> read_clock_form(std::string_view text) {
  constexpr std::array<std::uint64_t, 4> kFieldUnits{kDay, kHour, kMinute, kSecond};
  const std::size_t dash = text.find('-');
  const bool has_days = dash != std::string_view::npos;
  std::vector<std::string_view> fields = split(has_days ? text.substr(dash + 1) : text, ':');
  if (fields.size() > 3) return std::nullopt;
  if (has_days) {
    fields.push_back(text.substr(0, dash));
    std::rotate(fields.begin(), fields.end() - 1, fields.end());
  }
  std::size_t position = has_days ? 0 : kFieldUnits.size() - fields.size();
  std::uint64_t total = 0;
  for (const std::string_view field : fields) {
    const std::uint64_t unit = kFieldUnits.at(position++);
    const auto part = amount(field, unit);
    if (!part || (unit != kSecond && field.find('.') != std::string_view::npos)) {
      return std::nullopt;
    }
    total += *part;
  }
  return total;
}

Result<std::uint64_t> read_milliseconds(std::string_view text, BareNumber bare) {
  if (const auto seconds = amount(text, kSecond)) {
    if (bare == BareNumber::Seconds || *seconds == 0) return *seconds;
    // Slurm has no fractions of minutes, and whoever types 1.5 may well mean hours.
    if (bare == BareNumber::Minutes && text.find('.') == std::string_view::npos) {
      return *seconds * 60;
    }
    if (*seconds == kTooLong) return kTooLong;
    return fail("{0} has no unit; write {1}s, {1}m or {1}h", in_quotes(text), text);
  }
  if (text.empty()) return fail("the duration is empty; write one such as 90s, 45m, 2h or 1:30:00");
  if (text.starts_with('-')) {
    return fail("{} is negative; write a duration such as 90s, 45m or 2h", in_quotes(text));
  }
  const bool clock_form = text.find_first_of(":-") != std::string_view::npos;
  const auto total = clock_form ? read_clock_form(text) : read_with_units(lower_case(text));
  if (total) return *total;
  return fail("{} is not a duration; write it as 90s, 45m, 1h30m, 2d, H:MM:SS or D-HH:MM:SS",
              in_quotes(text));
}

}  // namespace

Result<Duration> parse_duration(std::string_view text, BareNumber bare) {
  const Result<std::uint64_t> milliseconds = read_milliseconds(trim(text), bare);
  if (!milliseconds) return pass_on(milliseconds);
  if (*milliseconds >= kTooLong) {
    return fail("{} is too long; the longest duration is {}", in_quotes(trim(text)),
                format_duration(kMaxDuration));
  }
  return Duration{static_cast<Duration::rep>(*milliseconds)};
}

std::string format_duration(Duration duration) {
  auto left = static_cast<std::uint64_t>(std::chrono::abs(duration).count());
  if (left < kSecond) return "0s";
  std::string text = duration < Duration::zero() ? "-" : "";
  for (const Unit& unit : kUnits) {
    if (unit.milliseconds > kDay || unit.milliseconds < kSecond) continue;
    if (left >= unit.milliseconds) text += compose("{}{}", left / unit.milliseconds, unit.letter);
    left %= unit.milliseconds;
  }
  return text;
}

}  // namespace rota
