// NodeClass: nodes that no job can tell apart, and how many of them are in use when.
//
// The plan counts nodes and names them only at a job's start: whenever the count allows a job,
// enough real nodes are free. Jobs smaller than a node share a Lane, which counts as one node
// whenever it holds any job.
#pragma once

#include <limits>
#include <map>
#include <string>
#include <vector>

#include "model/booking.h"
#include "model/ids.h"
#include "plan/demand.h"
#include "plan/openings.h"
#include "plan/tally.h"
#include "plan/timeline.h"

namespace rota::plan {

// A reservation, as its nodes see it: in its windows they take only its own jobs.
struct Closure {
  ClosureId id{};
  std::shared_ptr<const Timetable> times;
  bool supreme = false;  // Its jobs pass the other closures too.

  bool operator==(const Closure&) const = default;
};

struct PlanNode {
  NodeId id{};
  std::string name;
  Resources resources;
  std::int32_t share = 1;
  std::vector<std::string> features;  // Sorted.
  std::int32_t max_jobs = std::numeric_limits<std::int32_t>::max();
  bool up = true;
  Time until = kNever;                       // No slot on it may end later.
  std::vector<std::uint32_t> unusable_gpus;  // Indices that `resources` does not count.
  std::vector<Closure> closures;             // By id. The planner fills them in.

  bool operator==(const PlanNode&) const = default;
};

void add_closure(PlanNode& node, const Closure& closure);

// The key of the class of all nodes like `node`, and of the class that holds it alone. Bookings
// are stored with these keys, so the way they are computed is part of the store's format.
ClassKey common_key(const PlanNode& node);
ClassKey own_key(const PlanNode& node);

// What is in use in a lane. Time-shared jobs do not divide the CPUs, so they count none.
struct Load {
  Resources resources;
  std::int32_t jobs = 0;

  bool operator==(const Load&) const = default;
  Load operator+(const Load& other) const {
    return {resources + other.resources, jobs + other.jobs};
  }
  Load operator-() const { return {-resources, -jobs}; }
  bool fits_in(const Load& room) const {
    return jobs <= room.jobs && resources.fits_in(room.resources);
  }
};

struct Lane {
  bool time_shared = false;
  Timeline<Load> used;
  std::uint64_t sum =
      0;  // Of its bookings' checksums: the same after a job is lifted and put back.
  mutable std::optional<std::uint32_t> row;  // In its class's openings.
  mutable std::uint64_t listed_sum = 0;      // When that row was made.
};

struct NodeClass {
  ClassKey key{};
  PlanNode sample;     // Any member.
  bool named = false;  // Its one node is here because a job names or excludes it.
  std::vector<NodeId> members;
  Tally used;  // From its nodes' end on, all are.
  std::map<LaneId, Lane> lanes;
  mutable Openings openings;

  std::int32_t size() const { return static_cast<std::int32_t>(members.size()); }
  // How many of the demand's tasks an empty member takes; 0 if the demand may not use the class.
  std::int32_t tasks_per_node(const Demand& demand) const;
  // Of the windows in which the class is closed to the demand, the first that ends after `time`.
  Interval next_closure(const Demand& demand, Time time) const;
  bool closed(const Demand& demand, Interval slot) const {
    return !sample.closures.empty() && next_closure(demand, slot.begin).begin < slot.end;
  }
  // How many members are free throughout `slot`.
  std::int32_t free_nodes(Interval slot) const;
  // How many tasks `lane` has room for throughout `slot`, if a node can be had for it.
  std::int32_t tasks_in_lane(const Lane& lane, const Demand& demand, Interval slot) const;
  Load capacity(bool time_shared) const;
  // What may be in use in a lane beside `tasks` of the demand's tasks.
  Load room_beside(const Demand& demand, std::int32_t tasks) const;
  // The last time within `slot` when `lane` is empty and every member is in use.
  std::optional<Interval> no_node_for(const Lane& lane, Interval slot) const;

  void book_lane(const Demand& demand, const Piece& piece, Interval slot);
  void lift_lane(const Demand& demand, const Piece& piece, Interval slot);
};

inline bool is_empty(const Load& load) { return load.jobs == 0; }

inline Resources most_of(const Resources& left, const Resources& right) {
  return {std::max(left.cpus, right.cpus), std::max(left.gpus, right.gpus),
          std::max(left.memory, right.memory), std::max(left.scratch, right.scratch)};
}

inline Interval overlap(Interval left, Interval right) {
  return {std::max(left.begin, right.begin), std::min(left.end, right.end)};
}

}  // namespace rota::plan
