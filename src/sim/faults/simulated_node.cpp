#include "sim/faults/simulated_node.h"

#include "core/marks.h"
#include "sim/faults/simulated_controller.h"

namespace rota::sim {

using namespace std::chrono_literals;

SimulatedNode::SimulatedNode(World& world, Referee& referee, SimulatedController& controller,
                             std::string name, Resources resources)
    : world_(world),
      referee_(referee),
      controller_(controller),
      name_(std::move(name)),
      resources_(resources) {
  world_.after({}, [this] { connect(); });
}

void SimulatedNode::connect() {
  if (link_) return;
  if (world_.now() < silent_until_ || !controller_.up()) {
    return world_.at(std::max(silent_until_, world_.now() + 1s), [this] { connect(); });
  }
  core::Arrival arrival{.name = name_,
                        .detected = resources_,
                        .incarnation = std::to_string(boots_),
                        .failures = findings().failures};
  for (const auto& [key, run] : spool_) {
    if (run.gone) arrival.ended.push_back({key, run.outcome});
    if (!run.gone) arrival.running.push_back(key);
  }
  link_ = std::make_shared<Link>(world_);
  link_->send(
      Link::Toward::Controller,
      [this, link = link_, arrival] { controller_.on_hello(*this, link, arrival); }, false);
}

void SimulatedNode::lose(const LinkPtr& link) {
  link->broken = true;
  if (link != link_) return;
  link_.reset();
  world_.after(world_.up_to(1s), [this] { connect(); });
}

void SimulatedNode::go_silent(Duration time) {
  silent_until_ = std::max(silent_until_, world_.now() + time);
  if (!link_) return;
  const LinkPtr link = link_;
  world_.after(world_.up_to(world_.one_in(2) ? 10s : 0s),
               [this, link] { controller_.on_link_lost(link); });
  lose(link);
}

void SimulatedNode::reboot(Duration time) {
  go_silent(time);
  for (const auto& [key, run] : std::exchange(spool_, {})) referee_.on_gone(key, run.node);
  if (world_.planted != PlantedFault::HideReboots) ++boots_;
}

void SimulatedNode::fall_ill(Duration time) {
  ill_until_ = world_.now() + time;
  send_findings();
  world_.at(ill_until_, [this] { send_findings(); });
}

NodeFindings SimulatedNode::findings() const {
  NodeFindings found{.detected = resources_};
  if (world_.now() < ill_until_) found.failures.emplace_back("a check fails");
  return found;
}

void SimulatedNode::send_findings() {
  if (!link_) return;
  link_->send(Link::Toward::Controller, [this, link = link_, found = findings()] {
    controller_.on_message(link, [&found](core::Cluster& cluster, NodeId id, Time now) {
      core::on_findings(cluster, id, found, now);
    });
  });
}

void SimulatedNode::launch(const Job& job, const NodeShare& share, Duration time_left) {
  const RunKey key = job.run();
  const Run run{share.node, job.kill_grace, job.spec->checkpoint,
                share.node == job.nodes.front().node};
  if (!spool_.try_emplace(key, run).second) return;
  referee_.on_started(job, share, resources_);
  set_limit(key, time_left, job.spec->quantum || (job.cut && job.cut->checkpoint));
  if (world_.stormy && world_.one_in(100)) {
    end_by(key, world_.now() + 1s, {.cause = EndCause::HookFailed, .node_fault = "a hook failed"});
  } else if (run.has_script && !world_.one_in(5)) {
    end_by(key, world_.now() + world_.up_to(time_left),
           {.exit = ExitStatus{world_.one_in(5) ? 1 : 0}});
  }
}

void SimulatedNode::set_limit(RunKey key, Duration time_left, bool checkpoint) {
  const auto run = spool_.find(key);
  if (run == spool_.end()) return;
  run->second.limit = world_.now() + time_left;
  if (checkpoint) {
    const Duration grace = std::min(time_left, *run->second.checkpoint->grace);
    run->second.signal_at = std::min(run->second.signal_at, run->second.limit - grace);
    if (run->second.has_script && !world_.one_in(4))
      end_by(key, run->second.limit - world_.up_to(grace), {.exit = ExitStatus{}});
  }
  world_.at(run->second.limit, [this, key] {
    const auto due = spool_.find(key);
    if (due == spool_.end() || due->second.limit != world_.now()) return;
    end_by(key, world_.now() + world_.up_to(due->second.grace), {.cause = EndCause::TimeLimit});
  });
}

void SimulatedNode::stop(RunKey key) {
  const auto run = spool_.find(key);
  if (run == spool_.end()) return report({key, {.cause = EndCause::Stopped, .at = world_.now()}});
  // Now and then a process outlasts KILL for a while, though never the time limit.
  const bool stubborn = world_.stormy && world_.one_in(10);
  end_by(key, world_.now() + world_.up_to(stubborn ? 2min : run->second.grace),
         {.cause = EndCause::Stopped});
}

void SimulatedNode::forget(RunKey key) {
  const auto run = spool_.find(key);
  if (run != spool_.end() && run->second.gone) spool_.erase(run);
}

// The earliest end that a run is given is the one that happens.
void SimulatedNode::end_by(RunKey key, Time time, RunOutcome outcome) {
  Run& run = spool_.at(key);
  if (run.gone || time >= run.gone_at) return;
  run.gone_at = outcome.at = time;
  run.outcome = std::move(outcome);
  world_.at(time, [this, key] {
    const auto due = spool_.find(key);
    if (due == spool_.end() || due->second.gone || due->second.gone_at != world_.now()) return;
    due->second.gone = true;
    due->second.outcome.checkpointed = due->second.signal_at <= world_.now();
    referee_.on_gone(key, due->second.node);
    report({key, due->second.outcome});
  });
}

void SimulatedNode::report(const RunReport& report) {
  if (!link_) return;
  link_->send(Link::Toward::Controller, [this, link = link_, report] {
    controller_.on_message(link, [&report](core::Cluster& cluster, NodeId id, Time now) {
      core::on_node_report(cluster, id, report, now);
    });
  });
}

}  // namespace rota::sim
