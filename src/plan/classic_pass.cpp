// The policies without promises. `fifo` starts jobs in order. `easy` also lets later jobs pass, in
// order, where they do not delay the first waiting one.
#include <algorithm>

#include "plan/planner.h"
#include "plan/search.h"

namespace rota::plan {
namespace {

constexpr std::size_t kBackfillDepth = 4096;

}  // namespace

void Planner::classic_pass(Time now) {
  next_opening_ = kNever;
  const Entry* first_waiting = nullptr;
  std::optional<Booking> reservation;
  std::size_t depth = 0;
  for (auto position = unplanned_.entries.begin(); position != unplanned_.entries.end();) {
    Entry& entry = **position++;
    // A job that may not start yet is not in the line.
    if (const Time opening = entry.claim.demand.first_start_from(now); opening > now) {
      next_opening_ = std::min(next_opening_, opening);
      continue;
    }
    if (first_waiting != nullptr && ++depth > kBackfillDepth) break;
    std::optional<Booking> place;
    if (might_start(entry)) place = place_at(calendar_, entry.claim, now);
    if (place) {
      entry.booking = std::move(*place);
      calendar_.book(entry.claim.demand, entry.booking);
      start(entry);
    } else if (first_waiting == nullptr) {
      reservation = earliest_place(calendar_, entry.claim, {now, kNever});
      if (!reservation) {
        shut_out(entry, now);
        if (++depth > kBackfillDepth) break;
        continue;
      }
      first_waiting = &entry;
      calendar_.book(entry.claim.demand, *reservation);
      next_opening_ = std::min(next_opening_, reservation->slot.begin);
      if (settings_.policy == Policy::Fifo) break;
    }
  }
  if (first_waiting != nullptr) calendar_.lift(first_waiting->claim.demand, *reservation);
}

}  // namespace rota::plan
