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

}  // namespace

std::optional<Booking> earliest_place(const Calendar& calendar, const Claim& claim, Interval starts,
                                      const std::vector<Piece>& earlier) {
  if (claim.hosts.empty()) return std::nullopt;
  if (!claim.fixed_pieces.empty()) return earliest_for_fixed_pieces(calendar, claim, starts);
  const Time now = starts.begin;
  starts.begin = first_permitted_start(calendar, claim.demand, now);
  if (starts.begin >= starts.end) return std::nullopt;
  Sweep sweep{calendar, claim, now, starts, earlier};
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

void prepare_search(const Claim& claim, Time now) {
  if (claim.demand.sharing == Sharing::Exclusive) return;
  for (const Host& host : claim.hosts) host.node_class->openings.catch_up(*host.node_class, now);
}

bool fits_when_idle(const Calendar& calendar, const Claim& claim, std::optional<Time> from) {
  for (const Counted& use : claim.demand.counters) {
    if (use.count > calendar.counter(use.name).capacity) return false;
  }
  std::vector<Offer> offers;
  for (const Host& host : claim.hosts) {
    if (from && claim.demand.first_start_from(*from) + claim.demand.length >
                    host.node_class->sample.until) {
      if (host.required) return false;
      continue;
    }
    offers.push_back({.node_class = host.node_class->key,
                      .nodes = host.node_class->size(),
                      .tasks = host.tasks_per_node,
                      .required = host.required});
  }
  return !select(claim.demand, std::move(offers)).empty();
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
