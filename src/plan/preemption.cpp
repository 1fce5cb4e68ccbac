// Finds the running jobs whose early end would let an urgent one start sooner. Planned jobs yield
// their slack to it, and no more.
#include <algorithm>

#include "plan/planner.h"
#include "plan/search.h"

namespace rota::plan {
namespace {

// Of more victims than this, the others are not looked at one by one to see if they are needed.
constexpr std::size_t kMostSpared = 64;

}  // namespace

std::vector<JobId> Planner::make_room(JobId job, std::vector<Victim> victims, Time now) {
  catch_up(now);
  Entry& entry = entries_.at(job);
  const Demand& demand = entry.claim.demand;
  drop_ending(victims);
  if (victims.empty() || entry.stage == Stage::Parked || entry.stage == Stage::Running ||
      entry.waits_for_gap())
    return {};
  const bool planned = entry.stage == Stage::Planned;
  const std::optional<Booking> unaided =
      planned ? entry.booking : earliest_place(calendar_, entry.claim, {now, kNever});
  std::vector<Entry*> yielding = movable_window();
  std::erase(yielding, &entry);
  if (planned) calendar_.lift(demand, entry.booking);
  push_back(yielding);

  std::optional<Booking> place =
      choose_victims(entry.claim, victims, {now, unaided ? unaided->slot.begin : kNever});
  const bool found = place.has_value();
  std::vector<JobId> chosen;
  for (const Victim& victim : victims) {
    Entry& runner = entries_.at(victim.job);
    leave(runner);
    enter(runner, Stage::Running);
    mark_unsaved(runner);
    chosen.push_back(victim.job);
  }
  if (place && settings_.policy == Policy::Promise) {
    // With no slack, or others could take what the victims give up.
    const Time promise =
        std::chrono::ceil<std::chrono::seconds>(place->slot.begin + settings_.launch_margin);
    if (promise < entry.promise.value_or(kNever)) {
      entry.promise = promise;
      notices_.promises.push_back({.job = job, .promise = promise});
    }
    plan(entry, std::move(*place), now);
    pull_forward(yielding, now);
  } else {
    // The index still has the starts that they had.
    for (const Entry* other : yielding) calendar_.lift(other->claim.demand, other->booking);
    for (Entry* other : yielding) {
      other->booking.slot = {other->sort_time, other->sort_time + other->claim.demand.length};
      calendar_.book(other->claim.demand, other->booking);
    }
    if (planned) calendar_.book(demand, entry.booking);
  }
  if (found) note_freed_room();
  return chosen;
}

void Planner::drop_ending(std::vector<Victim>& victims) const {
  std::erase_if(victims, [this](const Victim& victim) {
    return victim.end >= entries_.at(victim.job).booking.slot.end;
  });
}

// It changes nothing.
std::optional<Time> Planner::start_after_victims(const Claim& claim, std::vector<Victim> victims,
                                                 Interval starts) {
  drop_ending(victims);
  const std::optional<Booking> place = choose_victims(claim, victims, starts);
  for (const Victim& victim : victims)
    set_end(entries_.at(victim.job), entries_.at(victim.job).sort_time);
  return place ? std::optional{place->slot.begin} : std::nullopt;
}

// Leaves in `victims` the fewest from its front that give a place in `starts`, with their slots
// shortened, or none. The place begins no later than the last of them ends.
std::optional<Booking> Planner::choose_victims(const Claim& claim, std::vector<Victim>& victims,
                                               Interval starts) {
  const auto set_cut = [this](const Victim& victim, bool cut) {
    Entry& runner = entries_.at(victim.job);
    const Time end = cut ? victim.end : runner.sort_time;
    if (runner.booking.slot.end != end) set_end(runner, end);
  };
  const auto try_first = [&](std::size_t count) {
    Time last_end = starts.begin;
    for (std::size_t i = 0; i < victims.size(); ++i) {
      set_cut(victims[i], i < count);
      if (i < count) last_end = std::max(last_end, victims[i].end);
    }
    return earliest_place(calendar_, claim,
                          {starts.begin, std::min(starts.end, last_end + Duration{1})});
  };
  std::size_t too_few = 0;
  std::size_t enough = try_first(victims.size()) ? victims.size() : 0;
  while (too_few + 1 < enough) {
    const std::size_t middle = (too_few + enough) / 2;
    (try_first(middle) ? enough : too_few) = middle;
  }
  std::optional<Booking> place = try_first(enough);
  victims.resize(enough);
  if (!place) return place;
  starts.end = place->slot.begin + Duration{1};
  for (std::size_t i = std::min(enough, kMostSpared); i-- > 0;) {
    set_cut(victims[i], false);
    if (std::optional<Booking> without = earliest_place(calendar_, claim, starts)) {
      place = std::move(without);
      victims.erase(victims.begin() + static_cast<std::ptrdiff_t>(i));
    } else {
      set_cut(victims[i], true);
    }
  }
  return place;
}

}  // namespace rota::plan
