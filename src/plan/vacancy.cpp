#include "plan/vacancy.h"

namespace rota::plan {

std::array<Interval, 2> usable_ends(const NodeClass& node_class, Interval gap) {
  if (gap.begin >= gap.end) return {};
  const std::int32_t most = node_class.size() - 1;
  const std::optional<Interval> first = node_class.used.first_above(gap, most);
  if (!first) return {gap};
  const Interval head{gap.begin, first->begin};
  if (gap.end >= node_class.sample.until) return {head};
  return {head, Interval{node_class.used.last_above(gap, most)->end, gap.end}};
}

}  // namespace rota::plan
