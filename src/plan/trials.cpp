// Changes that may cost other jobs their promises: a reservation, and more time for a running job.
// Each is made to a twin of the planner, which takes its place only if the cost is acceptable.
#include <algorithm>

#include "plan/casting.h"
#include "plan/planner.h"
#include "plan/search.h"

namespace rota::plan {

// It awaits a rebuild, and has none of the notices.
Planner Planner::twin() const {
  Planner other{settings_};
  other.nodes_ = nodes_;
  other.closures_ = closures_;
  other.capacities_ = capacities_;
  other.apart_ = apart_;
  other.boosts_ = boosts_;
  other.unsaved_ = unsaved_;
  other.round_ = round_;
  other.stale_ = PromiseCause::AdminChange;
  for (const auto& [key, account] : accounts_) other.account(key).last_runs = account.last_runs;
  for (const auto& [job, entry] : entries_) {
    Entry& copy = other.entries_[job] = entry;
    copy.account = &other.account(entry.account->key);
    other.enter(copy, entry.stage);
  }
  return other;
}

Verdict Planner::judge(Planner trial, Consent consent, Time now) {
  trial.rebuild(now, apart_);
  Verdict verdict;
  for (const PromiseNotice& notice : trial.notices_.promises) {
    if (!notice.cause) continue;
    verdict.breaches.push_back(
        {notice.job, *entries_.at(notice.job).promise, trial.entries_.at(notice.job).promise});
  }
  verdict.done =
      consent == Consent::Always || (consent == Consent::IfHarmless && verdict.breaches.empty());
  if (!verdict.done) return verdict;
  std::ranges::copy(trial.notices_.promises, std::back_inserter(notices_.promises));
  trial.notices_ = std::move(notices_);
  *this = std::move(trial);
  return verdict;
}

std::optional<Time> Planner::nearest_start(const Demand& demand, Time wanted, Time now) {
  set_apart(demand, now);
  const Claim claim = calendar_.claim(demand);
  const std::optional<Booking> later = earliest_place(calendar_, claim, {wanted, kNever});
  const Duration distance = later ? later->slot.begin - wanted : wanted - now;
  // The search goes only forward, so each turn takes the next gap before `wanted`.
  constexpr int kMostGaps = 256;
  std::optional<Time> nearest = later ? std::optional{later->slot.begin} : std::nullopt;
  Time from = std::max(now, wanted - distance + Duration{1});
  for (int gap = 0; gap < kMostGaps && from < wanted; ++gap) {
    const std::optional<Booking> place = earliest_place(calendar_, claim, {from, wanted});
    if (!place) break;
    nearest = latest_start(calendar_, demand, *place, wanted);
    from = *nearest + Duration{1};
  }
  return nearest;
}

Verdict Planner::reserve(const Closure& closure, const Demand& demand, Time begin, Time now) {
  set_apart(demand, now);
  const std::optional<Booking> place = place_at(calendar_, calendar_.claim(demand), begin);
  if (!place) return {};
  return close(closure, cast_for_place({calendar_, running_, planned_, closure, now}, *place),
               Consent::IfHarmless, now);
}

std::vector<NodeId> Planner::reservable(const Closure& closure, const Demand& demand, Time begin,
                                        Time now) {
  set_apart(demand, now);
  const std::optional<Booking> place = place_at(calendar_, calendar_.claim(demand), begin);
  if (!place) return {};
  return cast_for_place({calendar_, running_, planned_, closure, now}, *place).nodes;
}

Verdict Planner::reserve(const Closure& closure, std::vector<NodeId> nodes, Consent consent,
                         Time now) {
  catch_up(now);
  return close(closure,
               cast_for_nodes({calendar_, running_, planned_, closure, now}, std::move(nodes)),
               consent, now);
}

Verdict Planner::close(const Closure& closure, Cast cast, Consent consent, Time now) {
  Planner trial = twin();
  trial.restore_closure(closure, cast.nodes);
  for (auto& [job, pieces] : cast.pieces) {
    Entry& entry = trial.entries_.at(job);
    if (entry.booking.pieces != pieces) trial.mark_unsaved(entry);
    entry.booking.pieces = std::move(pieces);
  }
  Verdict verdict = judge(std::move(trial), consent, now);
  verdict.nodes = std::move(cast.nodes);
  return verdict;
}

void Planner::restore_closure(const Closure& closure, std::vector<NodeId> nodes) {
  closures_[closure.id] = {closure, std::move(nodes)};
  for (auto& [id, node] : nodes_) apply_closures(node);
  invalidate(PromiseCause::ControllerOutage);
}

void Planner::remove_closure(ClosureId id, Time now) {
  catch_up(now);
  closures_.erase(id);
  for (auto& entry : nodes_) apply_closures(entry.second);
  // The id may be used again.
  for (Entry* entry : running_) {
    if (entry->claim.demand.reservation == id) entry->claim.demand.reservation = kNoClosure;
  }
  // At once, so that the bookings are stored with the classes that they will be read with.
  invalidate(PromiseCause::AdminChange);
  catch_up(now);
}

void Planner::apply_closures(PlanNode& node) const {
  node.closures.clear();
  for (const auto& [id, closed] : closures_) {
    if (std::ranges::binary_search(closed.nodes, node.id)) add_closure(node, closed.closure);
  }
}

Verdict Planner::resize(JobId job, Time end, bool force, Time now) {
  catch_up(now);
  Entry& entry = entries_.at(job);
  const Interval more{entry.booking.slot.end, end};
  if (end <= more.begin || !calendar_.conflict(entry.claim.demand, entry.booking.pieces, more)) {
    leave(entry);
    set_end(entry, std::max(end, now + Duration{1}));
    enter(entry, Stage::Running);
    mark_unsaved(entry);
    note_freed_room();
    return {.done = true};
  }
  for (const Piece& piece : entry.booking.pieces) {
    const NodeClass& host = *calendar_.find_class(piece.node_class);
    if (end > host.sample.until || (!force && host.closed(entry.claim.demand, more))) return {};
  }
  Planner trial = twin();
  Entry& longer = trial.entries_.at(job);
  trial.leave(longer);
  longer.booking.slot.end = end;
  trial.enter(longer, Stage::Running);
  trial.mark_unsaved(longer);
  trial.heeds_limits_ = true;
  return judge(std::move(trial), force ? Consent::Always : Consent::IfHarmless, now);
}

void Planner::shorten(JobId job, Time end, Time now) {
  catch_up(now);
  if (end < entries_.at(job).booking.slot.end) resize(job, end, false, now);
}

// The index of running jobs is the caller's to keep.
void Planner::set_end(Entry& entry, Time end) {
  calendar_.lift(entry.claim.demand, entry.booking);
  entry.booking.slot.end = end;
  calendar_.book(entry.claim.demand, entry.booking);
}

}  // namespace rota::plan
