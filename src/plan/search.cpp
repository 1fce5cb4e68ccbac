#include "plan/search.h"

#include <algorithm>

#include "plan/selection.h"

namespace rota::plan {
namespace {

// Steps through time for a job that has a choice of classes or lanes.
//
// Each source, a lane or a class's empty nodes, knows what it offers at the time in hand and
// before when it cannot offer more. After a miss the search jumps to the first such time, so it
// reads most of a full lane only once.
class Sweep {
 public:
  Sweep(const Calendar& calendar, const Claim& claim) : calendar_(calendar), claim_(claim) {
    const Sharing sharing = claim.demand.sharing;
    for (const Host& host : claim.hosts) {
      sources_.push_back({.host = &host});
      if (sharing == Sharing::Exclusive) continue;
      for (const auto& [id, lane] : host.node_class->lanes) {
        if (lane.time_shared != (sharing == Sharing::TimeShared)) continue;
        sources_.push_back({.host = &host, .lane = &lane, .lane_id = id});
      }
    }
  }

  // Empty if the job does not fit. Slots must be tried in the order of time.
  std::vector<Piece> fit(Interval slot) {
    for (Source& source : sources_) {
      if (source.amount > 0 || source.grows <= slot.begin) measure(source, slot);
    }
    std::vector<Piece> pieces = choose(Cover::Partly);
    // Lanes that are empty for part of the slot may count on the same spare node.
    if (pieces.size() > 1 && calendar_.conflict(claim_.demand, pieces, slot)) {
      pieces = choose(Cover::Wholly);
    }
    return pieces;
  }

  // After a miss at starts.begin: the next start worth trying.
  Time next_chance(Interval starts) {
    for (Source& source : sources_) {
      if (source.grows <= starts.begin) source.grows = growth_time(source, starts);
      starts.end = std::min(starts.end, source.grows);
    }
    return starts.end;
  }

 private:
  // How much of the slot a lane has other jobs for.
  enum class Cover : std::uint8_t { Not, Partly, Wholly };

  struct Source {
    const Host* host = nullptr;
    const Lane* lane = nullptr;
    LaneId lane_id = kWholeNodes;
    std::int32_t amount = 0;  // Tasks in the lane, or empty nodes.
    Cover cover = Cover::Not;
    Time grows = Time::min();
  };

  static Cover cover_of(const Lane& lane, Interval slot) {
    const bool has_gap =
        lane.used.obstacle(slot, [](const Load& use) { return !is_empty(use); }).has_value();
    if (!has_gap) return Cover::Wholly;
    return lane.used.obstacle(slot, is_empty) ? Cover::Partly : Cover::Not;
  }

  void measure(Source& source, Interval slot) const {
    const NodeClass& node_class = *source.host->node_class;
    std::int32_t amount = 0;
    if (source.lane == nullptr) {
      amount = node_class.free_nodes(slot);
    } else {
      amount = node_class.tasks_in_lane(*source.lane, claim_.demand, slot);
      if (amount < claim_.least_tasks_per_node) amount = 0;
      if (amount > 0) source.cover = cover_of(*source.lane, slot);
    }
    if (amount != source.amount) source.grows = Time::min();
    source.amount = amount;
  }

  Time growth_time(const Source& source, Interval starts) const {
    const NodeClass& node_class = *source.host->node_class;
    const Duration length = claim_.demand.length;
    if (source.lane == nullptr) {
      const std::int32_t most_used = node_class.size() - source.amount - 1;
      if (most_used < 0) return kNever;
      return node_class.used.earliest(starts, length,
                                      [=](std::int32_t used) { return used <= most_used; });
    }
    const std::int32_t wanted = std::max(source.amount + 1, claim_.least_tasks_per_node);
    if (wanted > source.host->tasks_per_node) return kNever;
    const Load room = node_class.room_beside(claim_.demand, wanted);
    while (starts.begin < starts.end) {
      const Time start = source.lane->used.earliest(
          starts, length, [&](const Load& use) { return use.fits_in(room); });
      const auto full = node_class.no_node_for(*source.lane, {start, start + length});
      if (!full) return start;
      starts.begin = full->end;
    }
    return starts.begin;
  }

  std::vector<Piece> choose(Cover least_cover) const {
    std::vector<Offer> offers;
    std::size_t required = 0;
    for (const Source& source : sources_) {
      const Host& host = *source.host;
      if (source.amount == 0 || (source.lane != nullptr && source.cover < least_cover)) continue;
      offers.push_back({.node_class = host.node_class->key,
                        .lane = source.lane_id,
                        .nodes = source.lane != nullptr ? 1 : source.amount,
                        .tasks = source.lane != nullptr ? source.amount : host.tasks_per_node,
                        .required = host.required});
      required += host.required ? 1 : 0;
    }
    if (offers.empty() || required < claim_.demand.named_nodes.size()) return {};
    std::vector<Piece> pieces = select(claim_.demand, std::move(offers));
    if (claim_.demand.sharing == Sharing::Exclusive) return pieces;
    return with_lanes(pieces);
  }

  // Gives a lane to each empty node that the job leaves room on. Lanes that are idle during the
  // slot are used again, so that later jobs can span this job and that lane's others.
  std::vector<Piece> with_lanes(const std::vector<Piece>& pieces) const {
    std::vector<Piece> result;
    std::vector<const Source*> idle;
    for (const Source& source : sources_) {
      if (source.lane != nullptr && source.amount > 0 && source.cover == Cover::Not) {
        idle.push_back(&source);
      }
    }
    LaneId unused = calendar_.first_unused_lane();
    for (const Piece& piece : pieces) {
      if (piece.lane != kWholeNodes || fills_node(piece)) {
        result.push_back(piece);
        continue;
      }
      for (std::int32_t i = 0; i < piece.nodes; ++i) {
        const auto lane = std::ranges::find(idle, piece.node_class, [](const Source* source) {
          return source->host->node_class->key;
        });
        result.push_back({piece.node_class, unused, 1, piece.tasks});
        if (lane == idle.end()) {
          unused = successor(unused);
        } else {
          result.back().lane = (*lane)->lane_id;
          idle.erase(lane);
        }
      }
    }
    return result;
  }

  bool fills_node(const Piece& piece) const {
    const NodeClass& node_class = *calendar_.find_class(piece.node_class);
    const Load room = node_class.room_beside(claim_.demand, piece.tasks);
    return room.jobs == 0 || room.resources.cpus == 0;
  }

  const Calendar& calendar_;
  const Claim& claim_;
  std::vector<Source> sources_;
};

// The first start from `from` on that the demand's windows and counters allow, nodes aside.
Time first_permitted_start(const Calendar& calendar, const Demand& demand, Time from) {
  Time start = demand.first_start_from(from);
  for (Time tried = Time::min(); start != tried && start < kNever;) {
    tried = start;
    for (const Counted& use : demand.counters) {
      const Counter& pool = calendar.counter(use.name);
      start = pool.used.earliest({start, kNever}, demand.length, [&](std::int32_t used) {
        return used + use.count <= pool.capacity;
      });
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
    const Time start = node_class.used.earliest(
        starts, demand.length, [=](std::int32_t used) { return used <= most_used; });
    starts.begin = first_permitted_start(calendar, demand, start);
    if (starts.begin == start && start < starts.end) {
      return Booking{{start, start + demand.length}, claim.fixed_pieces};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Booking> earliest_place(const Calendar& calendar, const Claim& claim,
                                      Interval starts) {
  if (claim.hosts.empty()) return std::nullopt;
  if (!claim.fixed_pieces.empty()) return earliest_for_fixed_pieces(calendar, claim, starts);
  starts.begin = first_permitted_start(calendar, claim.demand, starts.begin);
  if (starts.begin >= starts.end) return std::nullopt;
  Sweep sweep{calendar, claim};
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

bool fits_when_idle(const Calendar& calendar, const Claim& claim) {
  for (const Counted& use : claim.demand.counters) {
    if (use.count > calendar.counter(use.name).capacity) return false;
  }
  std::vector<Offer> offers;
  for (const Host& host : claim.hosts) {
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
