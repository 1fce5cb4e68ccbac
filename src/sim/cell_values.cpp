#include "sim/cell_values.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>

#include "model/limits.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::sim {
namespace {

constexpr std::string_view kDigits = "0123456789";

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

// Whether `text` is digits that `mark` divides into thousands.
bool is_grouped(std::string_view text, char mark) {
  const std::string_view lead = take_while(text, kDigits);
  if (lead.empty() || lead.size() > 3 || lead.front() == '0' || text.empty()) return false;
  while (text.starts_with(mark)) {
    text.remove_prefix(1);
    if (take_while(text, kDigits).size() != 3) return false;
  }
  return text.empty();
}

// `text` with no marks between the thousands of its leading number, and a point for a comma.
Result<std::string> in_plain_notation(std::string_view text, NumberStyle style) {
  const std::string spaced = replaced(replaced(text, "\u00a0", " "), "\u202f", " ");
  std::string_view rest = trim(spaced);
  const std::string_view number = trim(take_while(rest, "0123456789.,' "));
  const std::string_view whole = number.substr(0, number.find_last_of(".,"));
  for (const std::string_view mark : {",", ".", " ", "'"}) {
    const bool grouped = is_grouped(number, mark.front());
    if (!grouped && !is_grouped(whole, mark.front())) continue;
    if (!grouped && number[whole.size()] == mark.front()) break;
    const bool could_be_decimal = grouped && whole.find(mark) == std::string_view::npos;
    if (could_be_decimal && mark == "." && !style.points_may_group) break;
    if (could_be_decimal) {
      return fail("{} could be thousands or a fraction; write {} or {}0", in_quotes(text),
                  replaced(number, mark, ""), replaced(number, mark, "."));
    }
    return replaced(replaced(number, mark, ""), ",", ".").append(rest);
  }
  return replaced(trim(spaced), ",", ".");
}

// 2026/12/25 and 25.12.2026 as 2026-12-25. With slashes and the year last, the order is unknown.
std::string with_iso_date(std::string_view text) {
  const std::string_view date = take_while(text, "0123456789./");
  if (const auto parts = split(date, '/'); parts.size() == 3 && parts[0].size() == 4) {
    return compose("{}-{}-{}{}", parts[0], parts[1], parts[2], text);
  }
  if (const auto parts = split(date, '.'); parts.size() == 3 && parts[2].size() == 4) {
    return compose("{}-{}-{}{}", parts[2], parts[1], parts[0], text);
  }
  return std::string{date}.append(text);
}

Result<Duration> read_span(std::string_view text, NumberStyle style, Duration most) {
  const Result<std::string> plain = in_plain_notation(text, style);
  if (!plain) return pass_on(plain);
  const std::optional<double> number = parse_plain_number(*plain);
  if (!number) {
    const Result<Duration> span = parse_duration(*plain, BareNumber::Seconds);
    return span ? span : parse_duration(text, BareNumber::Seconds);  // Its error quotes the cell.
  }
  if (*number < 0) return fail("{} is negative; correct it or remove the row", in_quotes(text));
  const double milliseconds = *number * static_cast<double>(style.unit.count());
  if (milliseconds <= static_cast<double>(most.count()))
    return Duration{std::llround(milliseconds)};
  return fail("{} is too large; the most is {} seconds", in_quotes(text),
              std::chrono::floor<std::chrono::seconds>(most).count());
}

}  // namespace

std::optional<double> parse_plain_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const char* const end = text.data() + text.size();
  const std::from_chars_result read = std::from_chars(text.data(), end, number);
  if (read.ec != std::errc{} || read.ptr != end || !std::isfinite(number)) return std::nullopt;
  return number;
}

Result<std::int64_t> read_count(std::string_view text, NumberStyle style) {
  const Result<std::string> plain = in_plain_notation(text, style);
  if (!plain) return pass_on(plain);
  const std::optional<double> number = parse_plain_number(*plain);
  if (!number || *number < 0 || *number > kMaxCount || *number != std::floor(*number)) {
    return fail("{} is not a whole number from 0 to {}; correct it or remove the row",
                in_quotes(text), kMaxCount);
  }
  return static_cast<std::int64_t>(*number);
}

Result<Duration> read_duration(std::string_view text, NumberStyle style) {
  return read_span(text, style, kMaxDuration);
}

Result<Moment> read_moment(std::string_view text, NumberStyle style) {
  if (const std::optional<WrittenTime> written = parse_written_time(with_iso_date(text))) {
    const std::vector<Time> instants = written->offset
                                           ? std::vector{written->face - *written->offset}
                                           : local_instants(written->face);
    return Moment{.time = instants.front(), .if_repeated = instants.back(), .is_date = true};
  }
  const auto occurrences = [text](char mark) { return std::count(text.begin(), text.end(), mark); };
  if (occurrences('/') > 1 || occurrences('-') > 1) {
    return fail("{} is not a date with one reading; write dates as YYYY-MM-DD HH:MM:SS",
                in_quotes(text));
  }
  if (occurrences(':') == 1 && occurrences('-') == 0 && parse_duration(text, BareNumber::Seconds)) {
    return fail("{0} could be hours or minutes; write {1}:00 or 0:{1}", in_quotes(text), text);
  }
  const Result<Duration> span = read_span(text, style, kLatestSubmit);
  if (span) return Moment{.time = Time{*span}, .if_repeated = Time{*span}};
  if (parse_plain_number(text) || std::none_of(text.begin(), text.end(), is_letter)) {
    return pass_on(span);
  }
  return fail("{} is not a time; write seconds, H:MM:SS or a date as YYYY-MM-DD HH:MM:SS",
              in_quotes(text));
}

}  // namespace rota::sim
