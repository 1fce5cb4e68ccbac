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
  std::string text = compose("{} {} {} {} {} {} {}", has.cpus, has.gpus, has.memory, has.scratch,
                             node.share, node.max_jobs, join(node.features, ","));
  if (node.until < kNever) text += compose(" until {}", node.until.time_since_epoch().count());
  for (const Closure& closure : node.closures) text += compose(" closed {}", number(closure.id));
  return text;
}

bool contains(const std::vector<std::string>& words, const std::string& word) {
  return std::ranges::find(words, word) != words.end();
}

Load lane_use(const Demand& demand, std::int32_t tasks) {
  Load use{demand.on_node(tasks), 1};
  if (demand.sharing == Sharing::TimeShared) use.resources.cpus = 0;
  return use;
}

std::uint64_t checksum(const Load& use, Interval slot) {
  const auto bits = [](Time time) {
    return static_cast<std::uint64_t>(time.time_since_epoch().count());
  };
  return (bits(slot.begin) * 0x9e3779b97f4a7c15 ^ bits(slot.end)) *
         static_cast<std::uint64_t>(1 + use.resources.cpus);
}

// Adds `nodes` to `class_use` wherever `lane` is empty within `slot`.
void count_gaps(const Lane& lane, Interval slot, std::int32_t nodes, Tally& class_use) {
  lane.used.all_of(slot, [&](Interval step, const Load& use) {
    if (is_empty(use)) class_use.add(overlap(step, slot), nodes);
    return true;
  });
}

}  // namespace

void add_closure(PlanNode& node, const Closure& closure) {
  node.closures.insert(std::ranges::upper_bound(node.closures, closure.id, {}, &Closure::id),
                       closure);
}

ClassKey common_key(const PlanNode& node) { return hash(describe(node)); }

ClassKey own_key(const PlanNode& node) { return hash(node.name + '=' + describe(node)); }

std::int32_t NodeClass::tasks_per_node(const Demand& demand) const {
  if (named && contains(demand.excluded_nodes, sample.name)) return 0;
  if (demand.reservation != kNoClosure &&
      std::ranges::count(sample.closures, demand.reservation, &Closure::id) == 0) {
    return 0;
  }
  const auto present = [this](const std::string& name) { return contains(sample.features, name); };
  for (const std::vector<std::string>& choices : demand.features) {
    if (std::ranges::none_of(choices, present)) return 0;
  }
  return demand.tasks_in(sample.resources);
}

Interval NodeClass::next_closure(const Demand& demand, Time time) const {
  Interval first{kEndOfTime, kEndOfTime};
  for (const Closure& closure : sample.closures) {
    if (closure.id == demand.reservation && closure.supreme) return {kEndOfTime, kEndOfTime};
    if (closure.id == demand.reservation || (closure.supreme && demand.upkeep)) continue;
    const Interval window = closure.times->window_after(time);
    if (window.begin < std::min(first.begin, kNever)) first = window;
  }
  return first;
}

std::int32_t NodeClass::free_nodes(Interval slot) const {
  return std::max(0, size() - used.peak(slot, size()));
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

Load NodeClass::capacity(bool time_shared) const {
  return {sample.resources,
          time_shared ? std::min(sample.share, sample.max_jobs) : sample.max_jobs};
}

Load NodeClass::room_beside(const Demand& demand, std::int32_t tasks) const {
  return capacity(demand.sharing == Sharing::TimeShared) + -lane_use(demand, tasks);
}

std::optional<Interval> NodeClass::no_node_for(const Lane& lane, Interval slot) const {
  // A job that overruns may keep its lane beyond the end.
  if (slot.end > sample.until) return Interval{sample.until, kEndOfTime};
  std::optional<Interval> found;
  lane.used.all_of(slot, [&](Interval step, const Load& use) {
    if (!is_empty(use)) return true;
    if (const auto full = used.last_above(overlap(step, slot), size() - 1))
      found = overlap(*full, step);
    return true;
  });
  return found;
}

void NodeClass::book_lane(const Demand& demand, const Piece& piece, Interval slot) {
  Lane& lane = lanes[piece.lane];
  lane.time_shared = demand.sharing == Sharing::TimeShared;
  count_gaps(lane, slot, 1, used);
  const Load use = lane_use(demand, piece.tasks);
  lane.used.add(slot, use);
  lane.sum += checksum(use, slot);
  openings.note_change(piece.lane);
}

void NodeClass::lift_lane(const Demand& demand, const Piece& piece, Interval slot) {
  Lane& lane = lanes.at(piece.lane);
  const Load use = lane_use(demand, piece.tasks);
  lane.used.add(slot, -use);
  lane.sum -= checksum(use, slot);
  count_gaps(lane, slot, -1, used);
  if (!lane.used.unused()) return openings.note_change(piece.lane);
  openings.note_removal(piece.lane, lane);
  lanes.erase(piece.lane);
}

}  // namespace rota::plan
