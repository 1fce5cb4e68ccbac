// Nodes that are away by plan: which of them the waiting jobs can spare, and for how long.
#include <algorithm>

#include "plan/absence.h"
#include "plan/planner.h"
#include "plan/search.h"

namespace rota::plan {
namespace {

// So many jobs that have no place are given one, to learn which nodes they would need.
constexpr std::size_t kMostPencilled = 1024;

}  // namespace

void Planner::impose_absence(Request request, NodeId node, Interval slot, PromiseCause cause) {
  invalidate(cause);
  remove(request.job);
  Entry& entry = make_entry(std::move(request));
  entry.shares = {{.node = node, .tasks = 1}};
  entry.booking.slot = slot;
  enter(entry, Stage::Running);
}

std::vector<Planner::Pencilled> Planner::pencil_in_unplanned(Time now) {
  std::vector<Pencilled> places;
  Time line_reached = now;
  std::size_t depth = 0;
  for (const Entry* entry : unplanned_.entries) {
    if (depth++ == kMostPencilled) break;
    Claim claim = entry->claim;
    const bool in_line = settings_.policy == Policy::Fifo && !is_absence(entry->job) &&
                         claim.demand.first_start_from(now) <= now;
    if (in_line) claim.demand.not_before = line_reached;
    std::optional<Booking> place = earliest_place(calendar_, claim, {now, kNever});
    if (!place) continue;
    if (in_line) line_reached = place->slot.begin;
    calendar_.book(entry->claim.demand, *place);
    places.emplace_back(&entry->claim.demand, std::move(*place));
  }
  return places;
}

std::vector<NodeId> Planner::spare(const std::vector<NodeId>& nodes, Time until, Time now) {
  catch_up(now);
  const Demand whole{.sharing = Sharing::Exclusive};
  std::vector<Pencilled> places = pencil_in_unplanned(now);
  std::vector<NodeId> spared;
  for (const NodeId id : nodes) {
    const PlanNode& node = nodes_.at(id);
    const auto sleep = entries_.find(sleep_id(id));
    const Time from = sleep == entries_.end() ? now : sleep->second.booking.slot.end;
    if (node.up && from < until) {
      const ClassKey key = apart_.contains(node.name) ? own_key(node) : common_key(node);
      Booking place{{from, until}, {{.node_class = key}}};
      if (calendar_.conflict(whole, place.pieces, place.slot)) continue;
      calendar_.book(whole, place);
      places.emplace_back(&whole, std::move(place));
    }
    spared.push_back(id);
  }
  for (const auto& [demand, place] : places) calendar_.lift(*demand, place);
  return spared;
}

void Planner::extend_sleep(NodeId node, Time until) {
  ROTA_ASSERT(!stale_);
  Entry& entry = entries_.at(sleep_id(node));
  leave(entry);
  set_end(entry, until);
  enter(entry, Stage::Running);
  forecasts_stale_ = true;
}

// Absences that have not begun give way to jobs that lost their places, and are planned anew.
void Planner::withdraw_absences(std::vector<Entry*>& displaced, Time now) {
  const auto is_job = [](const Entry* entry) { return !is_absence(entry->job); };
  if (std::ranges::any_of(displaced, is_job)) {
    for (Entry* entry : first_planned(planned_.size())) {
      if (is_job(entry)) continue;
      calendar_.lift(entry->claim.demand, entry->booking);
      leave(*entry);
      mark_unsaved(*entry);
      displaced.push_back(entry);
    }
  }
  std::erase_if(displaced, [&](Entry* entry) {
    if (is_job(entry)) return false;
    entry->promise.reset();
    if (fits_when_idle(calendar_, entry->claim, now)) {
      enter(*entry, Stage::Unplanned);
      may_grant(*entry->account);
    }
    return true;
  });
}

}  // namespace rota::plan
