// Referee: checks what really runs on the nodes and what reaches the disk. It shares no logic with
// the planner.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "model/job.h"
#include "model/records.h"
#include "sim/faults/world.h"

namespace rota::sim {

inline constexpr std::int32_t kTimeSharers = 2;
// The jobs of kRestrictedUser that have more than one node run in the first half of an hour.
inline constexpr UserId kRestrictedUser{1};
inline constexpr std::chrono::minutes kOpenPart{30};

class Referee {
 public:
  explicit Referee(World& world) : world_(world) {}

  void on_started(const Job& job, const NodeShare& share, const Resources& capacity);
  void on_gone(RunKey run, NodeId node);
  // Its owner has asked for a requeue, and so chooses not to wait for a node that is down.
  void on_requeue_ordered(JobId job) { impatient_.insert(job); }
  // An admin has held or cancelled it, or its reservation.
  void on_meddled(JobId job) { meddled_.insert(job); }
  // An admin has asked for what may break any promise.
  void on_forced() { forced_ = true; }
  // `reservations` are those that the controller has as it decides.
  void on_launch(const Job& job, const std::map<std::int64_t, Reservation>& reservations);
  void on_stored(const Job& job);
  void on_stored(const RunRecord& run);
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
  void check_charge(const Job& job);

  World& world_;
  std::map<NodeId, std::map<RunKey, Use>> running_;
  std::set<std::pair<RunKey, NodeId>> started_;
  std::set<JobId> impatient_;
  std::set<JobId> meddled_;
  bool forced_ = false;
  std::map<RunKey, Duration> charges_;
  std::map<RunKey, Promise> promises_;
  std::map<std::uint32_t, JobId> acknowledged_;
};

}  // namespace rota::sim
