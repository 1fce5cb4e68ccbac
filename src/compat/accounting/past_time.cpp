#include "compat/accounting/past_time.h"

#include <optional>
#include <string>
#include <vector>

#include "cli/job_text.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::compat::accounting {
namespace {

// The month, the day and perhaps the year.
std::vector<std::string_view> short_date_parts(std::string_view date) {
  const std::size_t mark = date.find_first_of("/.");
  if (mark != std::string_view::npos) return split(date, date[mark]);
  if (date.size() == 4) return {date.substr(0, 2), date.substr(2)};
  if (date.size() == 6) return {date.substr(0, 2), date.substr(2, 2), date.substr(4)};
  return {};
}

// As YYYY-MM-DD.
std::optional<std::string> written_out(std::string_view date, Time now) {
  const std::vector<std::string_view> parts = short_date_parts(date);
  if (parts.size() != 2 && parts.size() != 3) return std::nullopt;
  const std::string today = cli::local_timestamp(now, 'T');
  std::uint64_t year = parse_unsigned(today.substr(0, 4)).value_or(0);
  if (parts.size() == 3) {
    const std::optional<std::uint64_t> given = parse_unsigned(parts[2]);
    if (!given) return std::nullopt;
    year = parts[2].size() == 2 ? 2000 + *given : *given;
  } else if (parse_unsigned(parts[0]) > parse_unsigned(today.substr(5, 2))) {
    --year;
  }
  return compose("{}-{}-{}", year, parts[0], parts[1]);
}

}  // namespace

Result<Time> parse_window_time(std::string_view text, Time now) {
  constexpr std::size_t kDateSize = std::string_view{"2027-01-03"}.size();
  text = trim(text);
  std::vector<std::string> readings{compose("today {}", text), std::string{text}};
  if (text.size() > kDateSize && text[kDateSize] == '-') {
    readings.push_back(compose("{}T{}", text.substr(0, kDateSize), text.substr(kDateSize + 1)));
  }
  const std::size_t dash = text.find('-');
  if (const std::optional<std::string> date = written_out(text.substr(0, dash), now)) {
    readings.push_back(
        dash == std::string_view::npos ? *date : compose("{}T{}", *date, text.substr(dash + 1)));
  }
  for (const std::string& reading : readings) {
    if (const Result<Time> time = parse_time(reading, now); time && !text.empty()) return time;
  }
  return fail(
      "{} is not a valid time; write it as 09:00, 01/03, 01/03/27-09:00, 2027-01-03T09:00, "
      "midnight or now-2days",
      in_quotes(text));
}

}  // namespace rota::compat::accounting
