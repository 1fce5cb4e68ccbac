// Health: looks at this node in rounds, and says what it finds. The controller decides what
// follows.
//
// Invariants:
//  - One round runs at a time, and a check that would not die is not started again.
//  - A failure is published at once, but a recovery only when its whole round is over.
//  - Failures outlive the agent, so a restart cannot put an ill node into service.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <set>

#include "model/node.h"
#include "model/site.h"
#include "node/agent/errand.h"

namespace rota::node {

class Health {
 public:
  struct Setup {
    std::string directory;  // The agent's.
    std::string node_name;
    bool watch_size = false;  // A personal cluster's nodes have any size that they are given.
    // These two run in the agent, and not while a mount or disk is known to hang.
    std::function<Resources()> detect;
    std::function<std::vector<std::string>()> leftovers;
    std::function<std::vector<DeviceFinding>()> devices;
    std::function<std::int32_t()> count_devices;
    std::function<bool()> ask_clock;  // Whether the query left.
    std::function<void(const NodeFindings&)> on_change;
  };

  Health(wire::EventLoop& loop, Setup setup) : loop_(loop), setup_(std::move(setup)) {}

  // Calls back when the first round is over or is taking long.
  void start(const SiteSettings& site, wire::Task on_ready);
  // On each connection to the controller, too.
  void configure(const SiteSettings& site);
  void on_devices_changed();
  const NodeFindings& findings() const { return findings_; }
  void on_clock_reading(Time controllers);
  void on_controller_lost() { clock_asked_.reset(); }
  // Calls back when the job's end may be reported, which frees its place for the next job. With
  // site scripts, that is once they have looked at the node as the job left it.
  void after_job(wire::Task release);

 private:
  using Instant = std::chrono::steady_clock::time_point;

  void schedule(Instant when);
  void ask_clock();
  void begin_round();
  void on_result(const std::string& subject, const ErrandResult& result);
  void end_round();
  void note(const std::string& subject, const std::optional<std::string>& failure);
  void publish();

  wire::EventLoop& loop_;
  Setup setup_;
  HealthSettings settings_;
  std::vector<Network> networks_;
  NodeFindings findings_;  // As published.
  Resources detected_;
  std::map<std::string, std::string> failures_;  // By subject.

  std::map<std::string, std::unique_ptr<Errand>> errands_;
  std::set<std::string> unanswered_;  // Not empty while a round runs.
  std::set<std::string> failed_;      // In this round.
  bool hung_ = false;                 // Likewise.
  Instant round_began_;
  Instant rested_;  // No job causes a round before this.
  Instant due_ = Instant::max();
  bool job_ended_ = false;  // Since the round began.
  wire::Subscription timer_;
  std::optional<Time> clock_asked_;

  std::vector<wire::Task> await_this_round_;
  std::vector<wire::Task> await_next_round_;
  wire::Task on_ready_;
  wire::Subscription ready_timer_;
};

}  // namespace rota::node
