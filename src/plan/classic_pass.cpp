// The policies without promises. `fifo` starts jobs in order. `easy` also lets later jobs pass, in
// order, where they do not delay the first waiting one, and `priority` where they delay none of the
// first few.
#include "plan/absence.h"
#include "plan/planner.h"
#include "plan/search.h"

namespace rota::plan {
namespace {

constexpr std::size_t kBackfillDepth = 4096;

std::size_t protected_depth(const PlannerSettings& settings) {
  return settings.policy == Policy::Priority ? settings.window : 1;
}

}  // namespace

void Planner::classic_pass(Time now) {
  std::size_t most_protected = protected_depth(settings_);
  std::vector<std::pair<const Entry*, Booking>> protected_jobs;
  std::size_t depth = 0;
  for (auto position = unplanned_.entries.begin(); position != unplanned_.entries.end();) {
    Entry& entry = **position++;
    // A job that may not start yet is not in the line.
    if (!is_open(entry, now)) continue;
    if ((!protected_jobs.empty() || entry.waits_for_gap()) && ++depth > kBackfillDepth) break;
    std::optional<Booking> place;
    if (might_start(entry)) place = place_at(calendar_, entry.claim, now);
    if (place) {
      entry.booking = std::move(*place);
      calendar_.book(entry.claim.demand, entry.booking);
      start(entry);
    } else if (protected_jobs.size() < most_protected && !entry.waits_for_gap()) {
      place = earliest_place(calendar_, entry.claim, {now, kNever});
      if (!place) {
        shut_out(entry, now);
        if (++depth > kBackfillDepth) break;
        continue;
      }
      calendar_.book(entry.claim.demand, *place);
      next_opening_ = std::min(next_opening_, place->slot.begin);
      protected_jobs.emplace_back(&entry, std::move(*place));
      // An absence keeps its place, but is not the head of the line.
      if (is_absence(entry.job)) {
        ++most_protected;
      } else if (settings_.policy == Policy::Fifo) {
        break;
      }
    }
  }
  for (const auto& [entry, place] : protected_jobs) calendar_.lift(entry->claim.demand, place);
}

}  // namespace rota::plan
