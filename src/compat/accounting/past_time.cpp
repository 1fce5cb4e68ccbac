#include "compat/accounting/past_time.h"

#include <optional>
#include <string>
#include <vector>

#include "model/slurm_dates.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::compat::accounting {

Result<Time> parse_window_time(std::string_view text, Time now) {
  text = trim(text);
  std::vector<std::string> readings{compose("today {}", text), std::string{text}};
  if (auto date = with_year_first(text, now, Looking::Back)) readings.push_back(std::move(*date));
  for (const std::string& reading : readings) {
    if (const Result<Time> time = parse_time(reading, now); time && !text.empty()) return time;
  }
  return fail(
      "{} is not a valid time; write it as 09:00, 01/03, 01/03/27-09:00, 2027-01-03T09:00, "
      "midnight or now-2days",
      in_quotes(text));
}

}  // namespace rota::compat::accounting
