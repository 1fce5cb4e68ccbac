#include "model/slurm_dates.h"

#include <ctime>
#include <vector>

#include "model/local_time.h"
#include "model/result.h"
#include "model/text.h"

namespace rota {
namespace {

// The month, the day and perhaps the year.
std::vector<std::string_view> short_date_parts(std::string_view date) {
  const std::size_t mark = date.find_first_of("/.");
  if (mark != std::string_view::npos) return split(date, date[mark]);
  if (date.size() == 4) return {date.substr(0, 2), date.substr(2)};
  if (date.size() == 6) return {date.substr(0, 2), date.substr(2, 2), date.substr(4)};
  return {};
}

int year_of_month(int month, Time now, Looking looking) {
  const std::tm today = local_fields(now);
  const int year = today.tm_year + 1900;
  if (looking == Looking::Back) return month > today.tm_mon + 1 ? year - 1 : year;
  return month < today.tm_mon + 1 ? year + 1 : year;
}

// As YYYY-MM-DD.
std::optional<std::string> written_out(std::string_view date, Time now, Looking looking) {
  const std::vector<std::string_view> parts = short_date_parts(date);
  if (parts.size() != 2 && parts.size() != 3) return std::nullopt;
  const std::uint64_t month = parse_unsigned(parts[0]).value_or(0);
  if (month < 1 || month > 12) return std::nullopt;
  const std::string year =
      parts.size() == 2 ? std::to_string(year_of_month(static_cast<int>(month), now, looking))
                        : compose("{}{}", parts[2].size() == 2 ? "20" : "", parts[2]);
  return compose("{}-{}-{}", year, parts[0], parts[1]);
}

}  // namespace

std::optional<std::string> with_year_first(std::string_view text, Time now, Looking looking) {
  constexpr std::size_t kDateSize = std::string_view{"2027-01-03"}.size();
  if (text.size() > kDateSize && text[4] == '-' && text[kDateSize] == '-') {
    return compose("{}T{}", text.substr(0, kDateSize), text.substr(kDateSize + 1));
  }
  const std::size_t dash = text.find('-');
  std::optional<std::string> date = written_out(text.substr(0, dash), now, looking);
  if (date && dash != std::string_view::npos) *date += compose("T{}", text.substr(dash + 1));
  return date;
}

}  // namespace rota
