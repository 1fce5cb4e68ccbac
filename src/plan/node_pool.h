// NodePool: which real nodes and GPUs are free now. It turns a booking into named nodes when the
// job starts; the calendar's counts guarantee that there are enough.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "model/job.h"
#include "plan/calendar.h"
#include "plan/closeness.h"

namespace rota::plan {

class NodePool {
 public:
  NodePool() = default;
  // `nodes` are the calendar's, in the order in which jobs should get them. With a topology, a
  // job on several nodes gets those of the free ones that are closest together.
  NodePool(const Calendar& calendar, const std::vector<const PlanNode*>& nodes,
           const Topology* topology);

  // Marks the shares of a job that already runs as taken, and returns the pieces to book for them.
  // Shares on nodes outside the pool are passed over. A lane that another node has come to stand
  // for is replaced by a new one. Call open() after the last such job.
  std::vector<Piece> adopt(const Demand& demand, std::vector<NodeShare>& shares,
                           Calendar& calendar);
  void open();

  // The shares come in the pool's order of nodes.
  std::vector<NodeShare> take(const Demand& demand, const std::vector<Piece>& pieces);
  void give_back(const Demand& demand, const std::vector<NodeShare>& shares);

  // CPUs that no running job holds.
  std::int64_t idle_cpus() const { return idle_cpus_; }

 private:
  using Rank = std::uint32_t;

  struct Slot {
    NodeId id{};
    Resources resources;
    ClassKey node_class{};
    std::uint32_t jobs = 0;
    LaneId lane = kWholeNodes;
    std::vector<std::uint32_t>
        busy_gpus;  // Once for a job that has it, and once if it is unusable.
  };

  using Free = std::map<ClassKey, std::vector<Rank>>;  // Heaps, lowest rank on top.

  Slot* find(NodeId node);
  // Moves out of `free_` the nodes that `pieces` should take.
  Free set_aside_closest(const std::vector<Piece>& pieces);
  Slot& slot_for(const Piece& piece, Free& free);
  void occupy(Slot& slot, const Demand& demand, const NodeShare& share);

  std::vector<Slot> slots_;  // By rank.
  std::vector<Rank> ranks_;  // By node id.
  Free free_;
  std::map<LaneId, Rank> lanes_;  // Lanes that have running jobs.
  std::int64_t idle_cpus_ = 0;
  std::shared_ptr<const Wiring> wiring_;  // By rank.
};

}  // namespace rota::plan
