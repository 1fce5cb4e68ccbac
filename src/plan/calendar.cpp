#include "plan/calendar.h"

#include <algorithm>
#include <tuple>

#include "model/limits.h"
#include "plan/selection.h"

namespace rota::plan {
namespace {

auto rarity(const NodeClass& node_class) {
  const PlanNode& node = node_class.sample;
  return std::tuple{node.resources.gpus,   node.features.size(), node.resources.cpus,
                    node.resources.memory, node_class.named,     node.until,
                    node.closures.size()};
}

std::optional<Time> lane_conflict(const NodeClass& node_class, const Demand& demand,
                                  const Piece& piece, Interval slot) {
  const auto lane = node_class.lanes.find(piece.lane);
  if (lane == node_class.lanes.end()) return std::nullopt;
  if (lane->second.time_shared != (demand.sharing == Sharing::TimeShared)) return slot.begin;
  const Load room = node_class.room_beside(demand, piece.tasks);
  const auto step =
      lane->second.used.obstacle(slot, [&](const Load& use) { return use.fits_in(room); });
  return step ? std::optional{step->begin} : std::nullopt;
}

// Whether the class has enough nodes for those of `pieces` that are its own.
std::optional<Time> count_conflict(const NodeClass& node_class, const std::vector<Piece>& pieces,
                                   Interval slot) {
  std::int32_t throughout = 0;
  std::optional<Timeline<std::int32_t>> for_gaps;  // Nodes for lanes that are empty at times.
  for (const Piece& piece : pieces) {
    if (piece.node_class != node_class.key) continue;
    const auto lane = node_class.lanes.find(piece.lane);
    if (lane == node_class.lanes.end()) {
      throughout += piece.nodes;
      continue;
    }
    lane->second.used.all_of(slot, [&](Interval step, const Load& use) {
      if (!is_empty(use)) return true;
      if (!for_gaps) for_gaps.emplace();
      for_gaps->add({step.begin, std::min(step.end, slot.end)}, 1);
      return true;
    });
  }

  std::optional<Time> found;
  const auto has_room = [&](Interval step, std::int32_t extra) {
    const std::int32_t needed = throughout + extra;
    if (needed == 0) return true;
    const auto full = node_class.used.first_above(overlap(step, slot), node_class.size() - needed);
    if (full) found = std::max(full->begin, step.begin);
    return !found;
  };
  if (for_gaps) {
    for_gaps->all_of(slot, has_room);
  } else {
    has_room({Time::min(), slot.end}, 0);
  }
  return found;
}

void size_claim(Claim& claim) {
  const Demand& demand = claim.demand;
  std::int64_t most_tasks = 0;
  std::int64_t fewest_cpus = claim.hosts.front().node_class->sample.resources.cpus;
  for (const Host& host : claim.hosts) {
    most_tasks = std::max<std::int64_t>(most_tasks, host.tasks_per_node);
    fewest_cpus = std::min<std::int64_t>(fewest_cpus, host.node_class->sample.resources.cpus);
  }
  claim.least_tasks_per_node = static_cast<std::int32_t>(
      std::max<std::int64_t>(1, demand.tasks - (demand.max_nodes - 1) * most_tasks));
  std::erase_if(claim.hosts, [&claim](const Host& host) {
    return host.tasks_per_node < claim.least_tasks_per_node && !host.required;
  });
  claim.least_cpus = std::int64_t{demand.tasks} * demand.per_task.cpus;
  if (demand.sharing != Sharing::PartNode) {
    claim.least_cpus = std::max(claim.least_cpus, demand.min_nodes * fewest_cpus);
  }

  if (claim.hosts.size() != 1 || demand.sharing != Sharing::Exclusive) return;
  const Host& host = claim.hosts.front();
  claim.fixed_pieces = select(demand, {Offer{.node_class = host.node_class->key,
                                             .nodes = host.node_class->size(),
                                             .tasks = host.tasks_per_node}});
}

}  // namespace

Calendar::Calendar(const std::vector<const PlanNode*>& nodes, const NodeNames& apart,
                   const Capacities& counters) {
  for (const PlanNode* node : nodes) {
    const bool named = apart.contains(node->name);
    const ClassKey key = named ? own_key(*node) : common_key(*node);
    if (positions_.try_emplace(key, classes_.size()).second) {
      classes_.push_back({.key = key, .sample = *node, .named = named});
    }
    node_class(key).members.push_back(node->id);
    total_cpus_ += node->resources.cpus;
  }
  std::ranges::stable_sort(classes_, {}, rarity);
  for (std::size_t i = 0; i < classes_.size(); ++i) {
    NodeClass& each = classes_[i];
    positions_[each.key] = i;
    for (const Closure& closure : each.sample.closures) {
      has_closures_ = true;
      settled_ = std::max(settled_, closure.times->settled());
    }
    if (each.sample.until < kNever)
      each.used.add({each.sample.until, kNever + kMaxDuration * 2}, each.size());
  }
  for (const auto& [name, capacity] : counters) set_capacity(name, capacity);
}

Claim Calendar::claim(Demand demand) const {
  Claim claim{.demand = std::move(demand)};
  const NodeNames named{claim.demand.named_nodes.begin(), claim.demand.named_nodes.end()};
  std::size_t named_found = 0;
  for (const NodeClass& candidate : classes_) {
    const std::int32_t tasks = candidate.tasks_per_node(claim.demand);
    if (tasks <= 0) continue;
    const bool required = candidate.named && named.contains(candidate.sample.name);
    // A demand that names all of its nodes has no use for others.
    if (!required && std::cmp_greater_equal(named.size(), claim.demand.max_nodes)) continue;
    named_found += required ? 1 : 0;
    claim.hosts.push_back({&candidate, tasks, required});
  }
  if (named_found < named.size()) claim.hosts.clear();
  claim.hosts.shrink_to_fit();
  if (!claim.hosts.empty()) size_claim(claim);
  return claim;
}

void Calendar::book(const Demand& demand, const Booking& booking) {
  for (const Piece& piece : booking.pieces) {
    if (piece.lane == kWholeNodes) {
      node_class(piece.node_class).used.add(booking.slot, piece.nodes);
    } else {
      node_class(piece.node_class).book_lane(demand, piece, booking.slot);
      reserve_lanes_through(piece.lane);
    }
  }
  count(demand, booking.slot, 1);
  settled_ = std::max(settled_, booking.slot.end);
}

void Calendar::lift(const Demand& demand, const Booking& booking) {
  for (const Piece& piece : booking.pieces) {
    if (piece.lane == kWholeNodes) {
      node_class(piece.node_class).used.add(booking.slot, -piece.nodes);
    } else {
      node_class(piece.node_class).lift_lane(demand, piece, booking.slot);
    }
  }
  count(demand, booking.slot, -1);
}

void Calendar::count(const Demand& demand, Interval slot, std::int32_t sign) {
  for (const Counted& use : demand.counters) counters_[use.name].used.add(slot, sign * use.count);
}

std::optional<Time> Calendar::conflict(const Demand& demand, const std::vector<Piece>& pieces,
                                       Interval slot, bool heed_limits) const {
  for (const Counted& use : demand.counters) {
    if (!heed_limits && is_site_limit(use.name)) continue;
    const Counter& pool = counter(use.name);
    const auto step = pool.used.first_above(slot, pool.capacity - use.count);
    if (step) return step->begin;
  }
  const NodeClass* counted = nullptr;  // Pieces of one class mostly stand together.
  for (const Piece& piece : pieces) {
    const NodeClass& host = *find_class(piece.node_class);
    if (slot.end > host.sample.until) return host.sample.until;
    if (const auto time = lane_conflict(host, demand, piece, slot)) return time;
    if (counted == &host) continue;
    counted = &host;
    if (host.closed(demand, slot)) return host.next_closure(demand, slot.begin).begin;
    if (const auto time = count_conflict(host, pieces, slot)) return time;
  }
  return std::nullopt;
}

const NodeClass* Calendar::find_class(ClassKey key) const {
  const auto position = positions_.find(key);
  return position == positions_.end() ? nullptr : &classes_[position->second];
}

const Counter& Calendar::counter(const std::string& name) const {
  static const Counter kNone;
  const auto found = counters_.find(name);
  return found == counters_.end() ? kNone : found->second;
}

void Calendar::set_capacity(const std::string& name, std::int32_t capacity) {
  counters_[name].capacity = capacity;
}

}  // namespace rota::plan
