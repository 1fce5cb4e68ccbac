#include "model/week_hours.h"

#include <algorithm>
#include <array>
#include <bitset>

#include "model/limits.h"
#include "model/text.h"

namespace rota {
namespace {

constexpr int kWeekDays = 7;
constexpr std::array<std::string_view, kWeekDays> kDayNames{
    "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"};
using WeekDays = std::bitset<kWeekDays>;

Failure bad_hours(std::string_view text, std::string_view what) {
  return fail(R"({} is not {}; write days, times or both, as in "Mon-Fri 08:00-17:00")",
              in_quotes(text), what);
}

Result<std::size_t> parse_week_day(std::string_view text) {
  const std::string word = lower_case(trim(text));
  for (std::size_t day = 0; day < kDayNames.size(); ++day) {
    if (word.size() >= 2 && lower_case(kDayNames.at(day)).starts_with(word)) return day;
  }
  return bad_hours(trim(text), "a day of the week");
}

Result<WeekDays> parse_week_days(std::string_view text) {
  WeekDays days;
  if (text.empty()) return days.set();
  for (const std::string_view range : split(text, ',')) {
    const std::vector<std::string_view> ends = split(range, '-');
    if (ends.size() > 2) return bad_hours(range, "a range of days");
    const Result<std::size_t> first = parse_week_day(ends.front());
    const Result<std::size_t> last = parse_week_day(ends.back());
    if (!first || !last) return pass_on(first ? last : first);
    for (std::size_t day = *first; day != *last; day = (day + 1) % kWeekDays) days.set(day);
    days.set(*last);
  }
  return days;
}

Result<std::int32_t> parse_time_of_day(std::string_view text) {
  const std::vector<std::string_view> parts = split(trim(text), ':');
  std::uint64_t seconds = 0;
  bool valid = parts.size() <= 3;
  for (std::size_t i = 0; i < 3; ++i) {
    const std::uint64_t part = i < parts.size() ? parse_unsigned(parts[i]).value_or(60) : 0;
    valid = valid && part < 60;
    seconds = seconds * 60 + part;
  }
  if (!valid || seconds > kDaySeconds) return bad_hours(trim(text), "a time of day");
  return static_cast<std::int32_t>(seconds);
}

// From midnight; the end may lie in the next day.
Result<WeekSpan> parse_times_of_day(std::string_view text) {
  const std::vector<std::string_view> ends = split(text, '-');
  if (ends.size() != 2) return bad_hours(trim(text), "a range of times");
  const Result<std::int32_t> begin = parse_time_of_day(ends.front());
  const Result<std::int32_t> end = parse_time_of_day(ends.back());
  if (!begin || !end) return pass_on(begin ? end : begin);
  if (*begin == *end || *begin == kDaySeconds) {
    return fail("{} has no length; for whole days name only the days", in_quotes(trim(text)));
  }
  if (trim(ends.back()) == "23:59") return WeekSpan{*begin, kDaySeconds};
  return WeekSpan{*begin, *end > *begin ? *end : *end + kDaySeconds};
}

Result<WeekHours> parse_hours_clause(std::string_view text) {
  const std::size_t digit = std::min(text.size(), text.find_first_of("0123456789"));
  const Result<WeekDays> days = parse_week_days(trim(text.substr(0, digit)));
  if (!days) return pass_on(days);
  WeekHours spans;
  for (const std::string_view range : split(text.substr(digit), ',')) {
    const Result<WeekSpan> times =
        digit == text.size() ? WeekSpan{0, kDaySeconds} : parse_times_of_day(range);
    if (!times) return pass_on(times);
    for (std::int32_t day = 0; day < kWeekDays; ++day) {
      if (!days->test(static_cast<std::size_t>(day))) continue;
      const std::int32_t end = day * kDaySeconds + times->end;
      spans.push_back({day * kDaySeconds + times->begin, std::min(end, kWeekSeconds)});
      if (end > kWeekSeconds) spans.push_back({0, end - kWeekSeconds});
    }
  }
  return spans;
}

std::string format_time_of_day(std::int32_t seconds) {
  const std::string text = compose("{:02}:{:02}", seconds / 3600, seconds / 60 % 60);
  // 23:59 would be read back as midnight.
  const bool exact = seconds % 60 != 0 || seconds == kDaySeconds - 60;
  return exact ? compose("{}:{:02}", text, seconds % 60) : text;
}

// Empty if the day has none of the hours, and a space for the whole day.
std::string format_times_on(const WeekHours& hours, std::int32_t day) {
  const std::int32_t midnight = day * kDaySeconds;
  std::vector<std::string> ranges;
  for (const WeekSpan& span : intersected(hours, {{midnight, midnight + kDaySeconds}})) {
    if (span.end - span.begin == kDaySeconds) return " ";
    ranges.push_back(compose("{}-{}", format_time_of_day(span.begin - midnight),
                             format_time_of_day(span.end - midnight)));
  }
  return join(ranges, ",");
}

std::string_view short_day_name(std::int32_t day) {
  return kDayNames.at(static_cast<std::size_t>(day)).substr(0, 3);
}

}  // namespace

bool well_formed(const WeekHours& hours) {
  std::int32_t reached = -1;
  for (const WeekSpan& span : hours) {
    if (span.begin <= reached || span.end <= span.begin) return false;
    reached = span.end;
  }
  return reached <= kWeekSeconds;
}

WeekHours united(const WeekHours& one, const WeekHours& other) {
  WeekHours all = one;
  all.insert(all.end(), other.begin(), other.end());
  std::sort(all.begin(), all.end());
  WeekHours merged;
  for (const WeekSpan& span : all) {
    if (merged.empty() || span.begin > merged.back().end) merged.push_back(span);
    merged.back().end = std::max(merged.back().end, span.end);
  }
  return merged;
}

WeekHours inverted(const WeekHours& hours) {
  WeekHours gaps;
  std::int32_t reached = 0;
  for (const WeekSpan& span : hours) {
    if (span.begin > reached) gaps.push_back({reached, span.begin});
    reached = span.end;
  }
  if (reached < kWeekSeconds) gaps.push_back({reached, kWeekSeconds});
  return gaps;
}

WeekHours intersected(const WeekHours& one, const WeekHours& other) {
  return inverted(united(inverted(one), inverted(other)));
}

Duration longest_stretch(const WeekHours& hours) {
  if (hours == whole_week()) return kMaxDuration;
  std::int32_t longest = 0;
  for (const WeekSpan& span : hours) {
    const bool wraps = span.end == kWeekSeconds && hours.front().begin == 0;
    longest = std::max(longest, span.end - span.begin + (wraps ? hours.front().end : 0));
  }
  return std::chrono::seconds{longest};
}

Result<WeekHours> parse_week_hours(std::string_view text) {
  if (text.size() > kMaxNameBytes) return fail("hours may have {} bytes", kMaxNameBytes);
  std::string plain{text};
  // Word processors and web pages put dashes in ranges.
  for (const std::string_view dash : {"\u2013", "\u2014"}) {
    for (auto at = plain.find(dash); at != std::string::npos; at = plain.find(dash)) {
      plain.replace(at, dash.size(), "-");
    }
  }
  WeekHours hours;
  for (const std::string_view clause : split(plain, ';')) {
    if (trim(clause).empty()) continue;
    Result<WeekHours> spans = parse_hours_clause(trim(clause));
    if (!spans) return spans;
    hours = united(hours, *spans);
  }
  if (hours.empty()) return bad_hours(text, "a part of the week");
  return hours;
}

std::string format_week_hours(const WeekHours& hours) {
  std::vector<std::string> clauses;
  for (std::int32_t first = 0, last = 0; first < kWeekDays; first = ++last) {
    const std::string times = format_times_on(hours, first);
    while (last + 1 < kWeekDays && format_times_on(hours, last + 1) == times) ++last;
    if (times.empty()) continue;
    std::string clause{short_day_name(first)};
    if (last > first) clause += compose("-{}", short_day_name(last));
    clauses.push_back(times == " " ? clause : compose("{} {}", clause, times));
  }
  return clauses.empty() ? "never" : join(clauses, "; ");
}

}  // namespace rota
