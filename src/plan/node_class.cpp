#include "plan/node_class.h"

#include <algorithm>

#include "model/text.h"

namespace rota::plan {
namespace {

// FNV-1a.
ClassKey hash(const std::string& text) {
  std::uint64_t value = 0xcbf29ce484222325;
  for (const char byte : text) value = (value ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return ClassKey{value};
}

std::string describe(const PlanNode& node) {
  const Resources& has = node.resources;
  return compose("{} {} {} {} {} {} {}", has.cpus, has.gpus, has.memory, has.scratch, node.share,
                 node.max_jobs, join(node.features, ","));
}

bool contains(const std::vector<std::string>& words, const std::string& word) {
  return std::ranges::find(words, word) != words.end();
}

Load lane_capacity(const PlanNode& node, const Demand& demand) {
  const bool time_shared = demand.sharing == Sharing::TimeShared;
  return {node.resources, time_shared ? std::min(node.share, node.max_jobs) : node.max_jobs};
}

Load lane_use(const Demand& demand, std::int32_t tasks) {
  Load use{demand.on_node(tasks), 1};
  if (demand.sharing == Sharing::TimeShared) use.resources.cpus = 0;
  return use;
}

// Adds `nodes` to `class_use` wherever `lane` is empty within `slot`.
void count_gaps(const Lane& lane, Interval slot, std::int32_t nodes,
                Timeline<std::int32_t>& class_use) {
  lane.used.all_of(slot, [&](Interval step, const Load& use) {
    if (is_empty(use)) class_use.add(overlap(step, slot), nodes);
    return true;
  });
}

}  // namespace

ClassKey common_key(const PlanNode& node) { return hash(describe(node)); }

ClassKey own_key(const PlanNode& node) { return hash(node.name + '=' + describe(node)); }

std::int32_t NodeClass::tasks_per_node(const Demand& demand) const {
  if (named && contains(demand.excluded_nodes, sample.name)) return 0;
  const auto present = [this](const std::string& name) { return contains(sample.features, name); };
  for (const std::vector<std::string>& choices : demand.features) {
    if (std::ranges::none_of(choices, present)) return 0;
  }
  return demand.tasks_in(sample.resources);
}

std::int32_t NodeClass::free_nodes(Interval slot) const {
  std::int32_t peak = 0;
  used.all_of(slot, [&](Interval /*step*/, std::int32_t count) {
    peak = std::max(peak, count);
    return peak < size();
  });
  return std::max(0, size() - peak);
}

std::int32_t NodeClass::tasks_in_lane(const Lane& lane, const Demand& demand, Interval slot) const {
  const Load limit = room_beside(demand, 1);
  Resources peak;
  const bool has_room = lane.used.all_of(slot, [&](Interval /*step*/, const Load& use) {
    peak = most_of(peak, use.resources);
    return use.fits_in(limit);
  });
  if (!has_room || no_node_for(lane, slot)) return 0;
  return demand.tasks_in(sample.resources - peak);
}

Load NodeClass::room_beside(const Demand& demand, std::int32_t tasks) const {
  return lane_capacity(sample, demand) + -lane_use(demand, tasks);
}

std::optional<Interval> NodeClass::no_node_for(const Lane& lane, Interval slot) const {
  std::optional<Interval> found;
  lane.used.all_of(slot, [&](Interval step, const Load& use) {
    if (!is_empty(use)) return true;
    found = used.obstacle(overlap(step, slot), [this](std::int32_t n) { return n < size(); });
    if (found) found = overlap(*found, step);
    return !found;
  });
  return found;
}

void NodeClass::book_lane(const Demand& demand, const Piece& piece, Interval slot) {
  Lane& lane = lanes[piece.lane];
  lane.time_shared = demand.sharing == Sharing::TimeShared;
  count_gaps(lane, slot, 1, used);
  lane.used.add(slot, lane_use(demand, piece.tasks));
}

void NodeClass::lift_lane(const Demand& demand, const Piece& piece, Interval slot) {
  Lane& lane = lanes.at(piece.lane);
  lane.used.add(slot, -lane_use(demand, piece.tasks));
  count_gaps(lane, slot, -1, used);
  if (lane.used.unused()) lanes.erase(piece.lane);
}

}  // namespace rota::plan
