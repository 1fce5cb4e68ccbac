// A node in miniature: an agent that can crash or be cut off, over supervisors that outlive it.
#pragma once

#include <map>
#include <string>

#include "model/node.h"
#include "sim/faults/link.h"
#include "sim/faults/referee.h"

namespace rota::sim {

class SimulatedController;

class SimulatedNode {
 public:
  SimulatedNode(World& world, Referee& referee, SimulatedController& controller, std::string name,
                Resources resources);

  // Orders from the controller.
  void launch(const Job& job, const NodeShare& share, Duration time_left);
  void stop(RunKey key);
  void set_limit(RunKey key, Duration time_left, bool checkpoint);
  void forget(RunKey key);

  // Faults. To the controller, a dead agent and a cut cable differ only in how soon it notices.
  void go_silent(Duration time);
  void reboot(Duration time);
  void fall_ill(Duration time);
  // The other end has closed `link`.
  void lose(const LinkPtr& link);

  const std::string& name() const { return name_; }

 private:
  struct Run {
    NodeId node{};
    Duration grace{};
    std::optional<Checkpoint> checkpoint;
    bool has_script = false;
    Time signal_at = kNever;  // Of the checkpoint signal.
    Time limit = kNever;
    Time gone_at = kNever;
    RunOutcome outcome;
    bool gone = false;
  };

  void connect();
  void end_by(RunKey key, Time time, RunOutcome outcome);
  void report(const RunReport& report);
  void send_findings();
  NodeFindings findings() const;

  World& world_;
  Referee& referee_;
  SimulatedController& controller_;
  std::string name_;
  Resources resources_;
  int boots_ = 0;
  Time silent_until_{};
  Time ill_until_{};
  LinkPtr link_;
  std::map<RunKey, Run> spool_;
};

}  // namespace rota::sim
