#include "sim/faults/simulated_controller.h"

#include <algorithm>

#include "core/run_clocks.h"
#include "core/runs.h"
#include "core/tick.h"
#include "model/overloaded.h"
#include "sim/faults/simulated_node.h"

namespace rota::sim {

using namespace std::chrono_literals;

SimulatedController::SimulatedController(World& world, Referee& referee, Settings settings)
    : world_(world), referee_(referee), settings_(std::move(settings)) {
  start();
}

void SimulatedController::crash() {
  if (!up()) return;
  if (writing_ && world_.one_in(2)) store(*writing_);
  ++life_;
  cluster_.reset();
  writing_.reset();
  open_sends_.clear();
  for (const auto& [id, session] : std::exchange(sessions_, {})) session.node->lose(session.link);
}

void SimulatedController::start() {
  if (up()) return;
  Records stored{.last_job = last_job_};
  for (const auto& [id, job] : jobs_) {
    if (!has_ended(job.state)) stored.jobs.push_back(job);
  }
  for (const auto& [id, booking] : bookings_) stored.bookings.push_back({id, booking});
  for (const auto& [id, node] : nodes_) stored.nodes.push_back(node);
  for (const auto& [id, reservation] : reservations_)
    stored.reservations.push_back({id, reservation});
  for (const auto& [id, balance] : balances_) stored.balances.push_back({id, balance});
  cluster_ = std::make_unique<core::Cluster>(settings_);
  cluster_->jobs.pack_above = 8;
  core::recover(*cluster_, std::move(stored), now());
  after_event();
}

void SimulatedController::jump_clock(Duration step) {
  clock_offset_ += step;
  if (!up()) return;
  if (step > 0s && world_.planted != PlantedFault::IgnoreClockJumps)
    core::on_lapse(*cluster_, step);
  after_event();
}

void SimulatedController::on_hello(SimulatedNode& node, const LinkPtr& link,
                                   const core::Arrival& arrival) {
  if (!up()) return node.lose(link);
  if (const auto known = cluster_->node_ids.find(arrival.name); known != cluster_->node_ids.end()) {
    if (sessions_.erase(known->second) > 0)
      core::on_node_disconnected(*cluster_, known->second, now());
  }
  sessions_[core::on_node_connected(*cluster_, arrival, now())] = {&node, link};
  after_event();
}

void SimulatedController::on_link_lost(const LinkPtr& link) {
  on_message(link, [this](core::Cluster& cluster, NodeId node, Time time) {
    sessions_.erase(node);
    core::on_node_disconnected(cluster, node, time);
  });
}

void SimulatedController::on_message(
    const LinkPtr& link, const std::function<void(core::Cluster&, NodeId, Time)>& event) {
  const auto session =
      std::ranges::find(sessions_, link, [](const auto& entry) { return entry.second.link; });
  if (session == sessions_.end()) return;
  event(*cluster_, session->first, now());
  after_event();
}

void SimulatedController::on_call(const Event& event, std::function<void()> answer) {
  if (!up() || cluster_->recovering_until) return;
  std::vector<JobId> recalled;
  for (const auto& [id, job] : jobs_) {
    if (cluster_->jobs.find(id) == nullptr && cluster_->jobs.recall(job)) recalled.push_back(id);
  }
  event(*cluster_, now());
  for (const JobId id : recalled) cluster_->jobs.forget(id);
  when_stored(std::move(answer));
  after_event();
}

void SimulatedController::after_event() {
  for (const core::Effect& effect : cluster_->take_effects()) dispatch(effect);
  world_.after({}, [this, life = life_] {
    if (life == life_) turn();
  });
}

void SimulatedController::dispatch(const core::Effect& effect) {
  const Overloaded carry_out{
      [this](const core::LaunchRun& launch) {
        const Job& job = cluster_->jobs.at(launch.run.job);
        if (job.run() != launch.run) return;
        if (!launch.only_node) referee_.on_launch(job, cluster_->reservations.all());
        for (const NodeShare& share : job.nodes) {
          if (launch.only_node.value_or(share.node) != share.node) continue;
          send(share.node, [=](SimulatedNode& node) { node.launch(job, share, launch.time_left); });
        }
        if (!launch.only_node)
          when_stored([=, this] { core::on_launch_sent(*cluster_, launch.run, now()); });
      },
      [this](const core::StopRun& stop) {
        send(stop.node, [=](SimulatedNode& node) { node.stop(stop.run); });
      },
      [this](const core::LimitRun& limit) {
        send(limit.node, [=](SimulatedNode& node) {
          node.set_limit(limit.run, limit.time_left, limit.checkpoint);
        });
      },
      [this](const core::ForgetRun& forget) {
        send(forget.node, [=](SimulatedNode& node) { node.forget(forget.run); });
      },
      [](const auto& /*changes nothing on a node*/) {}};
  std::visit(carry_out, effect);
}

void SimulatedController::send(NodeId node, std::function<void(SimulatedNode&)> deliver) {
  const auto found = sessions_.find(node);
  if (found == sessions_.end()) return;
  when_stored([session = found->second, deliver = std::move(deliver)] {
    session.link->send(Link::Toward::Node, [target = session.node, deliver] { deliver(*target); });
  });
}

void SimulatedController::when_stored(std::function<void()> task) {
  if (world_.planted == PlantedFault::SendBeforeCommit) return task();
  open_sends_.push_back(std::move(task));
}

void SimulatedController::turn() {
  if (writing_) return;
  const auto is_due = [this] {
    return core::next_deadline(*cluster_) <= std::max(now(), cluster_->now);
  };
  if (is_due()) {
    core::on_tick(*cluster_, now());
  } else if (core::has_idle_work(*cluster_) && world_.one_in(2)) {
    core::on_idle(*cluster_, now());
  }
  for (const core::Effect& effect : cluster_->take_effects()) dispatch(effect);

  Batch batch{cluster_->take_changes(), std::exchange(open_sends_, {}), world_.now()};
  if (!batch.records.empty() || !batch.sends.empty()) {
    writing_ = std::move(batch);
    const bool stalls = world_.stormy && world_.one_in(100);
    return world_.after(world_.up_to(stalls ? 40s : Duration{20}), [this, life = life_] {
      if (life == life_) finish_commit();
    });
  }
  const Time deadline = is_due() ? now() : core::next_deadline(*cluster_);
  if (deadline >= kNever) return;
  world_.after(deadline - now(), [this, life = life_, timer = ++timer_] {
    if (life == life_ && timer == timer_) turn();
  });
}

void SimulatedController::store(const Batch& batch) {
  core::apply_kept(reservations_, batch.records.reservations);
  core::apply_kept(balances_, batch.records.balances);
  for (const RunRecord& run : batch.records.runs) referee_.on_stored(run);
  for (const Job& job : batch.records.jobs) {
    referee_.on_stored(job);
    jobs_[job.id] = job;
  }
  for (const BookingRecord& record : batch.records.bookings) {
    bookings_.erase(record.job);
    if (record.booking) bookings_[record.job] = *record.booking;
  }
  for (const Node& node : batch.records.nodes) nodes_[node.id] = node;
  last_job_ = batch.records.last_job;
}

void SimulatedController::finish_commit() {
  const Batch batch = *std::exchange(writing_, std::nullopt);
  store(batch);
  for (const std::function<void()>& task : batch.sends) task();
  const Duration delay = world_.now() - batch.closed;
  if (delay > settings_.planner.launch_margin) core::on_lapse(*cluster_, delay);
  for (const Job& job : batch.records.jobs) cluster_->jobs.forget(job.id);
  after_event();
}

}  // namespace rota::sim
