#include "model/zone.h"

#include <algorithm>

namespace rota {

Time Zone::face(Time time) const {
  const auto next = std::ranges::upper_bound(changes_, time, {}, &Change::at);
  return time + (next == changes_.begin() ? first_offset_ : std::prev(next)->offset);
}

Time Zone::instant(Time face) const {
  // No offset reaches two days, so the clock showed less before this.
  Time from = face - std::chrono::days{2};
  auto next = std::ranges::upper_bound(changes_, from, {}, &Change::at);
  Duration offset = next == changes_.begin() ? first_offset_ : std::prev(next)->offset;
  for (; next != changes_.end() && face - offset >= next->at; ++next) {
    from = next->at;
    offset = next->offset;
  }
  return std::max(from, face - offset);
}

}  // namespace rota
