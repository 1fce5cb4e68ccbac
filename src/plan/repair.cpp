// Brings the calendar back in line with the world: after a restart, a change of nodes or counters,
// a job that outlived its slot or a start that was missed, and when a job names a node.
//
// All of these rebuild the calendar, in time linear in the plan. Every job that still fits keeps
// its time, and only the others can lose their promises.
#include <algorithm>

#include "model/natural_order.h"
#include "plan/absence.h"
#include "plan/planner.h"
#include "plan/rebooking.h"
#include "plan/search.h"

namespace rota::plan {
namespace {

// A job that outlives its slot gets as long again as it is overdue, within these bounds.
constexpr Duration kLeastExtension = std::chrono::seconds{2};
constexpr Duration kMostExtension = std::chrono::minutes{5};
// So many planned jobs give up their slack to make room for displaced ones.
constexpr std::size_t kYieldingJobs = 1024;

}  // namespace

void Planner::set_node(PlanNode node, PromiseCause cause) {
  apply_closures(node);
  PlanNode& known = nodes_[node.id];
  if (known == node) return;
  known = std::move(node);
  invalidate(cause);
}

void Planner::remove_node(NodeId node, PromiseCause cause) {
  if (nodes_.erase(node) > 0) invalidate(cause);
}

void Planner::set_counter(const std::string& name, std::int32_t capacity, PromiseCause cause) {
  const auto [known, is_new] = capacities_.try_emplace(name, capacity);
  if (!is_new && std::exchange(known->second, capacity) != capacity) invalidate(cause);
  calendar_.set_capacity(name, capacity);
}

void Planner::remove_counter(const std::string& name) {
  capacities_.erase(name);
  calendar_.remove_counter(name);
}

void Planner::reconfigure(const PlannerSettings& settings) {
  if (settings.policy != settings_.policy) {
    for (Entry* entry : first_planned(planned_.size())) {
      leave(*entry);
      mark_unsaved(*entry);
      withdraw_promise(*entry, PromiseCause::AdminChange);
    }
    may_be_granted_.clear();
    shut_out_.clear();
    next_opening_ = kNever;
  }
  settings_ = settings;
  invalidate(PromiseCause::AdminChange);
}

void Planner::amend(Request request) {
  const auto found = entries_.find(request.job);
  if (found == entries_.end()) return;
  ROTA_ASSERT(stale_.has_value());
  Entry& entry = found->second;
  const Stage stage = entry.stage;
  leave(entry);
  entry.account = &account_for(request, entry.promise.has_value());
  entry.priority = request.priority;
  entry.gaps_only = request.gaps_only;
  entry.claim.demand = std::move(request.demand);
  enter(entry, stage);
}

void Planner::shrink(JobId job, const std::vector<NodeId>& nodes) {
  const auto is_freed = [&nodes](const NodeShare& share) {
    return !std::ranges::binary_search(nodes, share.node);
  };
  if (std::erase_if(entries_.at(job).shares, is_freed) > 0)
    invalidate(PromiseCause::CleanupOverran);
}

void Planner::restore_waiting(Request request, std::optional<Time> promise,
                              std::optional<Booking> booking) {
  stale_ = PromiseCause::ControllerOutage;
  add_names(apart_, request.demand);
  Entry& entry = make_entry(std::move(request), promise);
  if (booking && promise && settings_.policy == Policy::Promise) {
    entry.booking = std::move(*booking);
    return enter(entry, Stage::Planned);
  }
  // The policy has changed.
  if (promise) withdraw_promise(entry, PromiseCause::AdminChange);
  if (booking) mark_unsaved(entry);
}

void Planner::restore_running(Request request, std::vector<NodeShare> shares, Interval slot) {
  stale_ = PromiseCause::ControllerOutage;
  Entry& entry = make_entry(std::move(request));
  entry.shares = std::move(shares);
  entry.booking.slot = slot;
  enter(entry, Stage::Running);
}

void Planner::invalidate(PromiseCause cause) {
  if (!stale_) stale_ = cause;
}

// Its slot was planned with only the launch margin to spare.
bool Planner::missed(const Entry& entry, Time now) const {
  return now > entry.start() + settings_.launch_margin || now >= entry.booking.slot.end;
}

void Planner::catch_up(Time now) {
  if (!planned_.empty() && missed(**planned_.begin(), now)) {
    invalidate(PromiseCause::ControllerOutage);
  }
  extend_overruns(now);
  if (stale_) rebuild(now, names_in_use());
}

void Planner::set_apart(const Demand& demand, Time now) {
  catch_up(now);
  NodeNames names;
  add_names(names, demand);
  if (std::ranges::includes(apart_, names)) return;
  names.merge(names_in_use());
  rebuild(now, std::move(names));
}

void Planner::extend_overruns(Time now) {
  while (!running_.empty() && (*running_.begin())->sort_time <= now) {
    Entry& entry = **running_.begin();
    const Demand& demand = entry.claim.demand;
    Booking& booking = entry.booking;
    const Duration overdue = now - (entry.start() + demand.length);
    const Time end = now + std::clamp(overdue, kLeastExtension, kMostExtension);
    if (!stale_ && calendar_.conflict(demand, booking.pieces, {booking.slot.end, end})) {
      invalidate(is_absence(entry.job) ? PromiseCause::SlowToPowerOn
                                       : PromiseCause::CleanupOverran);
    }
    leave(entry);
    if (!stale_) calendar_.lift(demand, booking);
    booking.slot.end = end;
    if (!stale_) calendar_.book(demand, booking);
    enter(entry, Stage::Running);
    mark_unsaved(entry);
  }
}

NodeNames Planner::names_in_use() const {
  NodeNames names;
  for (const auto& [job, entry] : entries_) {
    if (entry.stage != Stage::Running) add_names(names, entry.claim.demand);
  }
  return names;
}

std::vector<const PlanNode*> Planner::ordered_nodes(bool include_down) const {
  std::vector<const PlanNode*> nodes;
  for (const auto& [id, node] : nodes_) {
    if (node.up || include_down) nodes.push_back(&node);
  }
  std::ranges::sort(nodes, naturally_before, &PlanNode::name);
  return nodes;
}

void Planner::rebuild(Time now, NodeNames apart) {
  NodeNames newly_apart;
  std::ranges::set_difference(apart, apart_, std::inserter(newly_apart, newly_apart.end()));
  apart_ = std::move(apart);
  const std::vector<const PlanNode*> nodes = ordered_nodes(false);
  const Calendar before = std::exchange(calendar_, Calendar{nodes, apart_, capacities_});
  pool_ = NodePool{calendar_, nodes, settings_.topology.get()};
  const PromiseCause cause = std::exchange(stale_, {}).value_or(PromiseCause::ControllerOutage);

  std::vector<Entry*> without_place;
  for (auto& [job, entry] : entries_) {
    for (const Piece& piece : entry.booking.pieces) calendar_.reserve_lanes_through(piece.lane);
    for (const NodeShare& share : entry.shares) calendar_.reserve_lanes_through(share.lane);
    // A job's work depends on the nodes, so it leaves its account's totals and enters again.
    const Stage stage = entry.stage;
    leave(entry);
    entry.claim = calendar_.claim(std::move(entry.claim.demand));
    if (stage >= Stage::Planned) {
      enter(entry, stage);
    } else {
      without_place.push_back(&entry);
    }
  }
  rebook_running();
  replace(rebook_planned(nodes, newly_apart, before, now), cause, now);
  for (Entry* entry : without_place) {
    if (!fits_when_idle(calendar_, entry->claim, now)) continue;
    enter(*entry, Stage::Unplanned);
    may_grant(*entry->account);
  }
  heeds_limits_ = false;
  forecasts_stale_ = true;
  note_freed_room();
}

void Planner::rebook_running() {
  for (Entry* entry : running_) {
    entry->booking.pieces = pool_.adopt(entry->claim.demand, entry->shares, calendar_);
    calendar_.book(entry->claim.demand, entry->booking);
  }
  pool_.open();
}

// Returns the jobs that no longer fit at their times, in their old order and out of every index.
std::vector<Entry*> Planner::rebook_planned(const std::vector<const PlanNode*>& nodes,
                                            const NodeNames& newly_apart, const Calendar& before,
                                            Time now) {
  Rebooking rebooking{calendar_, nodes, newly_apart, before};
  std::vector<Entry*> displaced;
  for (Entry* entry : first_planned(planned_.size())) {
    std::optional<Booking> place;
    if (!missed(*entry, now))
      place = rebooking.carry_over(entry->claim, entry->booking, now, heeds_limits_);
    if (place != entry->booking) mark_unsaved(*entry);
    if (place) {
      entry->booking = std::move(*place);
      calendar_.book(entry->claim.demand, entry->booking);
    } else {
      leave(*entry);
      displaced.push_back(entry);
    }
  }
  return displaced;
}

void Planner::replace(std::vector<Entry*> displaced, PromiseCause cause, Time now) {
  withdraw_absences(displaced, now);
  const std::vector<Entry*> yielding = first_planned(displaced.empty() ? 0 : kYieldingJobs);
  const auto keeps_promise = [&](Entry* entry) { return replace_within_promise(*entry, now); };
  std::erase_if(displaced, keeps_promise);
  if (displaced.empty()) return;
  push_back(yielding);
  std::erase_if(displaced, keeps_promise);
  for (Entry* entry : displaced) {
    withdraw_promise(*entry, cause);
    std::optional<Booking> place;
    if (!entry->gaps_only) place = earliest_place(calendar_, entry->claim, {now, kNever});
    if (place) {
      plan(*entry, std::move(*place), now);
    } else {
      shut_out(*entry, now);
    }
  }
  pull_forward(yielding, now);
}

bool Planner::replace_within_promise(Entry& entry, Time now) {
  const Time deadline = *entry.promise - settings_.launch_margin;
  std::optional<Booking> place =
      earliest_place(calendar_, entry.claim, {now, deadline + Duration{1}});
  if (place) plan(entry, std::move(*place), now);
  return place.has_value();
}

void Planner::withdraw_promise(Entry& entry, PromiseCause cause) {
  entry.promise.reset();
  if (entry.gaps_only) entry.account = &account({entry.account->key.user, Purse::Gaps});
  if (!is_absence(entry.job)) notices_.promises.push_back({.job = entry.job, .cause = cause});
}

}  // namespace rota::plan
