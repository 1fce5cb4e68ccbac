// The controller daemon in miniature: group commit to a store in memory, and then the effects.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "core/cluster.h"
#include "core/nodes.h"
#include "sim/faults/link.h"
#include "sim/faults/referee.h"

namespace rota::sim {

class SimulatedNode;

class SimulatedController {
 public:
  using Event = std::function<void(core::Cluster&, Time now)>;

  SimulatedController(World& world, Referee& referee, Settings settings);

  bool up() const { return cluster_ != nullptr; }
  // A batch that is being written may or may not have reached the disk.
  void crash();
  void start();
  void jump_clock(Duration step);

  void on_hello(SimulatedNode& node, const LinkPtr& link, const core::Arrival& arrival);
  void on_link_lost(const LinkPtr& link);
  // Runs `event` for the node whose link this is, unless a newer link has replaced it.
  void on_message(const LinkPtr& link,
                  const std::function<void(core::Cluster&, NodeId, Time)>& event);
  // A client's call, with every ended job at hand. `answer` runs once its changes are stored, and
  // never if the controller is down, recovering, or crashes first.
  void on_call(const Event& event, std::function<void()> answer);

  const std::map<JobId, Job>& stored_jobs() const { return jobs_; }
  const std::map<std::int64_t, Reservation>& stored_reservations() const { return reservations_; }

 private:
  struct Session {
    SimulatedNode* node = nullptr;
    LinkPtr link;
  };
  struct Batch {
    Records records;
    std::vector<std::function<void()>> sends;
    Time closed;
  };

  Time now() const { return world_.now() + clock_offset_; }
  void after_event();
  void dispatch(const core::Effect& effect);
  void send(NodeId node, std::function<void(SimulatedNode&)> deliver);
  void when_stored(std::function<void()> task);
  void turn();
  void store(const Batch& batch);
  void finish_commit();

  World& world_;
  Referee& referee_;
  Settings settings_;
  Duration clock_offset_{};
  std::uint64_t life_ = 0;  // Timers of an earlier life do nothing.
  std::uint64_t timer_ = 0;
  std::unique_ptr<core::Cluster> cluster_;
  std::map<NodeId, Session> sessions_;
  std::vector<std::function<void()>> open_sends_;
  std::optional<Batch> writing_;

  std::map<JobId, Job> jobs_;
  std::map<JobId, Booking> bookings_;
  std::map<NodeId, Node> nodes_;
  std::map<std::int64_t, Reservation> reservations_;
  std::map<std::int64_t, Balance> balances_;
  JobId last_job_{};
};

}  // namespace rota::sim
