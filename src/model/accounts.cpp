#include "model/accounts.h"

#include <algorithm>

#include "model/timetable.h"

namespace rota {

std::int64_t millicpus_of(const std::vector<NodeCharge>& nodes) {
  std::int64_t total = 0;
  for (const NodeCharge& node : nodes) total += node.millicpus;
  return total;
}

Duration charge_for(std::int64_t millicpus, Interval held, Interval range) {
  const Duration length = std::min(held.end, range.end) - std::max(held.begin, range.begin);
  if (length <= Duration::zero()) return {};
  return length * (millicpus / 1000) + length * (millicpus % 1000) / 1000;
}

Interval period_around(GrantPeriod kind, const Zone& zone, Time time) {
  using std::chrono::days;
  using std::chrono::months;
  using std::chrono::sys_days;
  if (kind >= GrantPeriod::Ever) return kAllTime;
  sys_days first = std::chrono::floor<days>(zone.face(time));
  sys_days next = first + days{1};
  if (kind == GrantPeriod::Week) {
    first -= std::chrono::weekday{first} - std::chrono::Monday;
    next = first + days{7};
  } else if (kind != GrantPeriod::Day) {
    const unsigned long_period = kind == GrantPeriod::Quarter ? 3 : 12;
    const unsigned length = kind == GrantPeriod::Month ? 1 : long_period;
    const std::chrono::year_month_day date{first};
    const auto month = date.year() / date.month() - months{(unsigned{date.month()} - 1) % length};
    first = month / 1;
    next = (month + months{length}) / 1;
  }
  const Interval period{zone.instant(first), zone.instant(next)};
  // Where the clock is set back across midnight, the old day shows again.
  return time < period.end ? period : period_around(kind, zone, time + std::chrono::hours{2});
}

}  // namespace rota
