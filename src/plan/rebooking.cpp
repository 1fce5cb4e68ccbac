#include "plan/rebooking.h"

#include <algorithm>

namespace rota::plan {
namespace {

bool allowed(const Claim& claim, const Piece& piece) {
  return std::ranges::any_of(claim.hosts, [&piece](const Host& host) {
    return host.node_class->key == piece.node_class && host.tasks_per_node >= piece.tasks;
  });
}

}  // namespace

Rebooking::Rebooking(Calendar& calendar, const std::vector<const PlanNode*>& nodes,
                     const NodeNames& newly_apart, const Calendar& before)
    : calendar_(calendar) {
  for (const NodeClass& node_class : calendar.classes()) {
    heirs_[node_class.key].push_back(node_class.key);
    for (const auto& entry : node_class.lanes) homes_[entry.first] = {node_class.key, entry.first};
  }
  for (const PlanNode* node : nodes) {
    if (newly_apart.contains(node->name)) heirs_[common_key(*node)].push_back(own_key(*node));
  }
  for (const PlanNode* node : nodes) {
    const ClassKey own = own_key(*node);
    if (!heirs_.contains(own)) heirs_[own] = heirs_[common_key(*node)];
  }
  // Nodes that have changed, as when a reservation ends.
  std::map<NodeId, ClassKey> keys;
  for (const NodeClass& node_class : calendar.classes()) {
    for (const NodeId member : node_class.members) keys[member] = node_class.key;
  }
  for (const NodeClass& old : before.classes()) {
    std::vector<ClassKey>& heirs = heirs_[old.key];
    for (const NodeId member : old.members) {
      const auto key = keys.find(member);
      if (key != keys.end() && std::ranges::count(heirs, key->second) == 0)
        heirs.push_back(key->second);
    }
  }
}

std::optional<Booking> Rebooking::carry_over(const Claim& claim, const Booking& old, Time now,
                                             bool heed_limits) {
  // A job that is just due is planned a moment ago, and the past does not count.
  const Interval rest{std::max(old.slot.begin, now), old.slot.end};
  Booking booking{.slot = old.slot};
  Taken taken;
  const bool placed = std::ranges::all_of(old.pieces, [&](const Piece& piece) {
    return piece.lane == kWholeNodes ? add_whole(piece, rest.begin, taken, booking.pieces)
                                     : add_lane(piece, rest.begin, taken, booking.pieces);
  });
  const auto is_allowed = [&claim](const Piece& piece) { return allowed(claim, piece); };
  if (placed && old.slot.end - old.slot.begin == claim.demand.length &&
      std::ranges::all_of(booking.pieces, is_allowed) &&
      !calendar_.conflict(claim.demand, booking.pieces, rest, heed_limits)) {
    return booking;
  }
  return std::nullopt;
}

bool Rebooking::add_whole(Piece piece, Time start, Taken& taken, std::vector<Piece>& pieces) {
  for (const ClassKey key : heirs_[piece.node_class]) {
    const std::int32_t nodes = take(key, start, piece.nodes, taken);
    if (nodes > 0) pieces.push_back({key, kWholeNodes, nodes, piece.tasks});
    piece.nodes -= nodes;
  }
  return piece.nodes == 0;
}

bool Rebooking::add_lane(Piece piece, Time start, Taken& taken, std::vector<Piece>& pieces) {
  const auto home = homes_.find(piece.lane);
  if (home != homes_.end()) {
    const auto& lanes = calendar_.find_class(home->second.node_class)->lanes;
    const auto lane = lanes.find(home->second.lane);
    if (lane != lanes.end() && !is_empty(lane->second.used.at(start))) {
      pieces.push_back({home->second.node_class, home->second.lane, 1, piece.tasks});
      return true;
    }
  }
  for (const ClassKey key : heirs_[piece.node_class]) {
    if (take(key, start, 1, taken) == 0) continue;
    LaneId lane = piece.lane;
    if (home != homes_.end()) {
      lane = home->second.node_class == key ? home->second.lane : calendar_.new_lane();
    }
    homes_[piece.lane] = {key, lane};
    pieces.push_back({key, lane, 1, piece.tasks});
    return true;
  }
  return false;
}

std::int32_t Rebooking::take(ClassKey key, Time start, std::int32_t wanted, Taken& taken) const {
  const NodeClass& node_class = *calendar_.find_class(key);
  const std::int32_t free = node_class.size() - node_class.used.at(start) - taken[key];
  const std::int32_t nodes = std::clamp(free, 0, wanted);
  taken[key] += nodes;
  return nodes;
}

}  // namespace rota::plan
