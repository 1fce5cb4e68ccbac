// Calendar: what is in use when, for every class of nodes and every counted resource.
//
// It records bookings and finds conflicts; plan/search.h finds places. It does not remember whose
// a booking is: the caller lifts exactly what it booked.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "plan/node_class.h"

namespace rota::plan {

using NodeNames = std::set<std::string>;
using Capacities = std::map<std::string, std::int32_t>;

// Adds the nodes that `demand` names or excludes.
inline void add_names(NodeNames& names, const Demand& demand) {
  names.insert(demand.named_nodes.begin(), demand.named_nodes.end());
  names.insert(demand.excluded_nodes.begin(), demand.excluded_nodes.end());
}

struct Counter {
  std::int32_t capacity = 0;
  Tally used;
};

// A class that a demand may use.
struct Host {
  const NodeClass* node_class = nullptr;
  std::int32_t tasks_per_node = 0;
  bool required = false;  // The demand names its node.
};

// A demand, matched against one calendar's classes. It lives no longer than that calendar.
struct Claim {
  Demand demand;
  std::vector<Host> hosts;                // Empty if a named node is missing or unfit.
  std::int32_t least_tasks_per_node = 1;  // A node that takes fewer is of no use.
  std::int64_t least_cpus = 0;            // The job keeps at least so many from others.
  std::vector<Piece> fixed_pieces;        // Set where there is no choice of classes and lanes.
};

class Calendar {
 public:
  Calendar() = default;
  // Each node in `apart` gets a class of its own. Members keep the order of `nodes`.
  Calendar(const std::vector<const PlanNode*>& nodes, const NodeNames& apart,
           const Capacities& counters);

  // Every node that `demand` names or excludes must be apart or absent.
  Claim claim(Demand demand) const;

  void book(const Demand& demand, const Booking& booking);
  void lift(const Demand& demand, const Booking& booking);
  // If `pieces` do not fit throughout `slot`: the beginning of a stretch of time that overlaps the
  // slot and in which they do not. The pieces' classes must exist.
  std::optional<Time> conflict(const Demand& demand, const std::vector<Piece>& pieces,
                               Interval slot, bool heed_limits = true) const;

  // Plainest first, so that jobs leave the rarer nodes to those that need them.
  const std::vector<NodeClass>& classes() const { return classes_; }
  const NodeClass* find_class(ClassKey key) const;
  std::int64_t total_cpus() const { return total_cpus_; }

  bool has_closures() const { return has_closures_; }
  // From then on nothing is booked, and every week is closed as the one before.
  Time settled() const { return settled_; }
  // An unknown counter has no capacity.
  const Counter& counter(const std::string& name) const;
  void set_capacity(const std::string& name, std::int32_t capacity);
  void remove_counter(const std::string& name) { counters_.erase(name); }

  // This id and all above it are unused.
  LaneId first_unused_lane() const { return successor(last_lane_); }
  void reserve_lanes_through(LaneId lane) { last_lane_ = std::max(last_lane_, lane); }
  LaneId new_lane() { return last_lane_ = first_unused_lane(); }

 private:
  NodeClass& node_class(ClassKey key) { return classes_[positions_.at(key)]; }
  void count(const Demand& demand, Interval slot, std::int32_t sign);

  std::vector<NodeClass> classes_;
  std::map<ClassKey, std::size_t> positions_;
  std::map<std::string, Counter> counters_;
  std::int64_t total_cpus_ = 0;
  bool has_closures_ = false;
  Time settled_ = kAllTime.begin;
  LaneId last_lane_ = kWholeNodes;
};

}  // namespace rota::plan
