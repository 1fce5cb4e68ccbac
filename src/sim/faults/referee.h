// Referee: checks what really runs on the nodes and what reaches the disk. It shares no logic with
// the planner.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "model/job.h"
#include "sim/faults/world.h"

namespace rota::sim {

inline constexpr std::int32_t kTimeSharers = 2;

class Referee {
 public:
  explicit Referee(World& world) : world_(world) {}

  void on_started(const Job& job, const NodeShare& share, const Resources& capacity);
  void on_gone(RunKey run, NodeId node);
  // Its owner has asked for a requeue, and so chooses not to wait for a node that is down.
  void on_requeue_ordered(JobId job) { impatient_.insert(job); }
  void on_stored(const Job& job);
  void on_acknowledged(std::uint32_t submission, JobId job);
  void check_end(const std::map<JobId, Job>& stored);

 private:
  struct Use {
    NodeShare share;
    Sharing sharing{};
    NodeId first{};  // Where the script runs.
  };
  struct Promise {
    std::optional<Time> time;
    std::size_t withdrawals = 0;
  };

  void check_room(NodeId node, const Resources& capacity);

  World& world_;
  std::map<NodeId, std::map<RunKey, Use>> running_;
  std::set<std::pair<RunKey, NodeId>> started_;
  std::set<JobId> impatient_;
  std::map<RunKey, Promise> promises_;
  std::map<std::uint32_t, JobId> acknowledged_;
};

}  // namespace rota::sim
