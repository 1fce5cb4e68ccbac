#include "plan/search.h"

#include <algorithm>

#include "plan/selection.h"
#include "plan/sweep.h"

namespace rota::plan {
namespace {

// The first start from `from` on that the demand's windows and counters allow, nodes aside.
Time first_permitted_start(const Calendar& calendar, const Demand& demand, Time from) {
  Time start = demand.first_start_from(from);
  for (Time tried = Time::min(); start != tried && start < kNever;) {
    tried = start;
    for (const Counted& use : demand.counters) {
      const Counter& pool = calendar.counter(use.name);
      start = pool.used.earliest({start, kNever}, demand.length, pool.capacity - use.count);
    }
    start = demand.first_start_from(start);
  }
  return start;
}

std::optional<Booking> earliest_for_fixed_pieces(const Calendar& calendar, const Claim& claim,
                                                 Interval starts) {
  const Demand& demand = claim.demand;
  const NodeClass& node_class = *claim.hosts.front().node_class;
  std::int32_t most_used = node_class.size();
  for (const Piece& piece : claim.fixed_pieces) most_used -= piece.nodes;
  while (starts.begin < starts.end) {
    const Time start = node_class.used.earliest(starts, demand.length, most_used);
    starts.begin = first_permitted_start(calendar, demand, start);
    if (starts.begin == start && start < starts.end) {
      return Booking{{start, start + demand.length}, claim.fixed_pieces};
    }
  }
  return std::nullopt;
}

std::optional<Booking> earliest_on(const Calendar& calendar, const Claim& claim,
                                   std::span<const Host> hosts, Time now, Interval starts,
                                   const std::vector<Piece>& earlier) {
  if (!claim.fixed_pieces.empty()) return earliest_for_fixed_pieces(calendar, claim, starts);
  starts.begin = first_permitted_start(calendar, claim.demand, starts.begin);
  if (starts.begin >= starts.end) return std::nullopt;
  Sweep sweep{calendar, claim, hosts, now, starts, earlier};
  while (starts.begin < starts.end) {
    const Interval slot{starts.begin, starts.begin + claim.demand.length};
    if (std::vector<Piece> pieces = sweep.fit(slot); !pieces.empty()) {
      return Booking{slot, std::move(pieces)};
    }
    if (starts.begin + Duration{1} == starts.end) break;
    starts.begin = first_permitted_start(calendar, claim.demand, sweep.next_chance(starts));
  }
  return std::nullopt;
}

// Splits `starts` into stretches in which the same hosts are open for a whole slot, and calls
// visit(those hosts, the stretch) for each in turn, until it returns true. Returns whether it did.
template <typename Visit>
bool any_open_stretch(const Calendar& calendar, const Claim& claim, Interval starts, Visit visit) {
  if (!calendar.has_closures()) return visit(claim.hosts, starts);
  const Demand& demand = claim.demand;
  Time start = demand.first_start_from(starts.begin);
  const Time give_up =
      std::min(starts.end, std::max(start, calendar.settled()) + Timetable::kCycle);
  std::vector<Host> open;
  while (start < give_up) {
    open.clear();
    Time end = starts.end;
    for (const Host& host : claim.hosts) {
      const Interval closure = host.node_class->next_closure(demand, start);
      const Time last_start = closure.begin - demand.length;
      if (start <= last_start) open.push_back(host);
      end = std::min(end, start <= last_start ? last_start + Duration{1} : closure.end);
    }
    if (!open.empty() && visit(open, {start, end})) return true;
    start = demand.first_start_from(end);
  }
  return false;
}

// `start` is the first that the demand itself allows, if the nodes' ends are to count.
bool suffice(const Demand& demand, std::span<const Host> hosts, std::optional<Time> start) {
  std::vector<Offer> offers;
  std::size_t required = 0;
  for (const Host& host : hosts) {
    if (start && *start + demand.length > host.node_class->sample.until) continue;
    required += host.required ? 1 : 0;
    offers.push_back({.node_class = host.node_class->key,
                      .nodes = host.node_class->size(),
                      .tasks = host.tasks_per_node,
                      .required = host.required});
  }
  return required == demand.named_nodes.size() && !select(demand, std::move(offers)).empty();
}

}  // namespace

std::optional<Booking> earliest_place(const Calendar& calendar, const Claim& claim, Interval starts,
                                      const std::vector<Piece>& earlier) {
  std::optional<Booking> place;
  if (claim.hosts.empty()) return place;
  any_open_stretch(calendar, claim, starts, [&](std::span<const Host> hosts, Interval stretch) {
    place = earliest_on(calendar, claim, hosts, starts.begin, stretch, earlier);
    return place.has_value();
  });
  return place;
}

void prepare_search(const Claim& claim, Time now) {
  if (claim.demand.sharing == Sharing::Exclusive) return;
  for (const Host& host : claim.hosts) host.node_class->openings.catch_up(*host.node_class, now);
}

bool fits_when_idle(const Calendar& calendar, const Claim& claim, std::optional<Time> from) {
  for (const Counted& use : claim.demand.counters) {
    if (use.count > calendar.counter(use.name).capacity) return false;
  }
  const Demand& demand = claim.demand;
  if (!from) return suffice(demand, claim.hosts, std::nullopt);
  return any_open_stretch(calendar, claim, {*from, kNever},
                          [&demand](std::span<const Host> hosts, Interval stretch) {
                            return suffice(demand, hosts, demand.first_start_from(stretch.begin));
                          });
}

Time latest_start(const Calendar& calendar, const Demand& demand, const Booking& booking,
                  Time deadline) {
  std::optional<Time> start = demand.last_start_until(deadline);
  while (start && *start > booking.slot.begin) {
    const std::optional<Time> conflict =
        calendar.conflict(demand, booking.pieces, {*start, *start + demand.length});
    if (!conflict) return *start;
    start = demand.last_start_until(*conflict - demand.length);
  }
  return booking.slot.begin;
}

}  // namespace rota::plan
