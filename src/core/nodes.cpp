#include "core/nodes.h"

#include <algorithm>

#include "core/lifecycle.h"
#include "core/runs.h"

namespace rota::core {
namespace {

plan::PlanNode configure(const Settings& settings, const Node& record) {
  plan::PlanNode node{.id = record.id, .name = record.name, .resources = record.detected};
  for (const NodeSettings& entry : settings.nodes) {
    if (std::ranges::find(entry.names, record.name) == entry.names.end()) continue;
    if (entry.cpus) node.resources.cpus = std::min(record.detected.cpus, *entry.cpus);
    if (entry.gpus) node.resources.gpus = std::min(record.detected.gpus, *entry.gpus);
    if (entry.memory) node.resources.memory = std::min(record.detected.memory, *entry.memory);
    node.share = entry.share.value_or(node.share);
    node.features.insert(node.features.end(), entry.features.begin(), entry.features.end());
  }
  std::ranges::sort(node.features);
  node.features.erase(std::unique(node.features.begin(), node.features.end()), node.features.end());
  return node;
}

void tell_planner(Cluster& cluster, NodeStatus& node) {
  node.planned = configure(cluster.settings, node.record);
  node.planned.up = !node.record.down && node.strays.empty();
  cluster.least_memory_per_cpu.reset();
  if (node.record.removed) {
    node.planned = {};
    return cluster.planner.remove_node(node.record.id, PromiseCause::AdminChange);
  }
  cluster.planner.set_node(node.planned, PromiseCause::NodeFailed);
}

NodeStatus& add_node(Cluster& cluster, Node record) {
  ROTA_ASSERT(number(record.id) == cluster.nodes.size());
  cluster.node_ids[record.name] = record.id;
  return cluster.nodes.emplace_back(NodeStatus{.record = std::move(record)});
}

void mark_absent(Cluster& cluster, NodeStatus& node) {
  node.connected = false;
  node.give_up_at = node.record.down ? kNever : cluster.now + cluster.settings.node_timeout;
  cluster.absent_nodes.insert(node.record.id);
}

void conclude(Cluster& cluster, Job& job, NodeId node, EndCause cause, std::string message) {
  take_outcome(cluster, job, {node},
               {.cause = cause, .at = cluster.now, .message = std::move(message)});
}

// Repeats whatever the agent may have missed about the runs that it should have.
void reconcile(Cluster& cluster, NodeStatus& node, const Arrival& arrival, bool rebooted) {
  const NodeId id = node.record.id;
  node.strays = {arrival.running.begin(), arrival.running.end()};
  for (const JobId job_id : std::vector{node.jobs}) {
    Job& job = cluster.jobs.at(job_id);
    const bool present = node.strays.erase(job.run()) > 0;
    const bool never_sent = std::erase(node.unsent, job_id) > 0;
    if (job.state == JobState::Completing) {
      if (present) cluster.effects.emplace_back(StopRun{id, job.run()});
      if (!present) conclude(cluster, job, id, EndCause::Stopped, {});
    } else if (present) {
      cluster.effects.emplace_back(LimitRun{id, job.run(), time_left(cluster, job)});
    } else if (rebooted && !never_sent) {
      conclude(cluster, job, id, EndCause::Lost, "the node restarted");
    } else {
      relaunch(cluster, job, id);
    }
  }
  for (const RunKey& run : node.strays) cluster.effects.emplace_back(StopRun{id, run});
}

// When a run on a down node may be given up. To run a job again its old run must be dead, which the
// supervisor sees to at the limit. A job that will not run again need not wait for that.
Time give_up_time(const Cluster& cluster, const Job& job) {
  const bool decided =
      job.state == JobState::Completing && (job.fate != JobState::Pending || job.fate_ordered);
  if (decided) return cluster.now;
  return *job.start + *job.spec->limit + cluster.settings.kill_grace +
         cluster.settings.cleanup_time;
}

void mark_down(Cluster& cluster, NodeStatus& node) {
  const NodeId id = node.record.id;
  node.record.down = true;
  node.give_up_at = kNever;
  cluster.unsaved_nodes.insert(id);
  tell_planner(cluster, node);
  for (const JobId job_id : std::vector{node.unsent}) {
    Job& job = cluster.jobs.at(job_id);
    if (job.state == JobState::Running && job.nodes.front().node == id) {
      withdraw_promise(cluster, job, PromiseCause::NodeFailed);
      // The script never began, so even a job that must not run twice can be tried again.
      if (!job.spec->interactive) {
        order_stop(cluster, job, JobState::Pending, node.record.name + " did not answer");
      }
    }
    conclude(cluster, job, id, EndCause::Lost, "the node did not answer");
  }
}

}  // namespace

void restore_node(Cluster& cluster, Node record) {
  NodeStatus& node = add_node(cluster, std::move(record));
  mark_absent(cluster, node);
  tell_planner(cluster, node);
}

NodeId on_node_connected(Cluster& cluster, const Arrival& arrival, Time now) {
  cluster.advance(now);
  const auto known = cluster.node_ids.find(arrival.name);
  const NodeId id = known != cluster.node_ids.end()
                        ? known->second
                        : NodeId{static_cast<std::uint32_t>(cluster.nodes.size())};
  if (known == cluster.node_ids.end()) add_node(cluster, {.id = id, .name = arrival.name});
  NodeStatus& node = cluster.node(id);
  const bool rebooted = node.record.incarnation != arrival.incarnation;
  node.record = {id, arrival.name, arrival.detected, arrival.incarnation, arrival.address};
  node.connected = true;
  node.give_up_at = kNever;
  cluster.absent_nodes.erase(id);
  cluster.unsaved_nodes.insert(id);

  // Nothing may start on the node before it is clear what is there.
  for (const RunReport& report : arrival.ended) {
    take_report(cluster, {id}, report);
    cluster.effects.emplace_back(ForgetRun{id, report.run});
  }
  reconcile(cluster, node, arrival, rebooted);
  tell_planner(cluster, node);
  if (cluster.recovering_until && !awaits_nodes(cluster)) cluster.recovering_until.reset();
  settle(cluster);
  return id;
}

void on_node_disconnected(Cluster& cluster, NodeId id, Time now) {
  cluster.advance(now);
  mark_absent(cluster, cluster.node(id));
}

void on_node_report(Cluster& cluster, NodeId id, const RunReport& report, Time now) {
  NodeStatus& node = cluster.node(id);
  if (node.strays.erase(report.run) > 0) tell_planner(cluster, node);
  cluster.effects.emplace_back(ForgetRun{id, report.run});
  on_run_ended(cluster, {id}, report, now);
}

void on_node_removed(Cluster& cluster, NodeId id, Time now) {
  cluster.advance(now);
  NodeStatus& node = cluster.node(id);
  if (node.record.removed) return;
  node.record.removed = node.record.down = true;
  mark_absent(cluster, node);
  cluster.unsaved_nodes.insert(id);
  tell_planner(cluster, node);
  for (const JobId job : std::vector{node.jobs}) {
    conclude(cluster, cluster.jobs.at(job), id, EndCause::Stopped, "the node was removed");
  }
  if (!awaits_nodes(cluster)) cluster.recovering_until.reset();
  settle(cluster);
}

bool awaits_nodes(const Cluster& cluster) {
  return std::ranges::any_of(cluster.absent_nodes,
                             [&cluster](NodeId id) { return !cluster.node(id).record.down; });
}

void review_absent_nodes(Cluster& cluster) {
  for (const NodeId id : cluster.absent_nodes) {
    NodeStatus& node = cluster.node(id);
    if (node.give_up_at <= cluster.now) mark_down(cluster, node);
    if (!node.record.down) continue;
    for (const JobId job_id : std::vector{node.jobs}) {
      Job& job = cluster.jobs.at(job_id);
      if (give_up_time(cluster, job) > cluster.now) continue;
      conclude(cluster, job, id, EndCause::Lost, "the node was silent past the job's time limit");
    }
  }
}

Time next_node_deadline(const Cluster& cluster) {
  Time deadline = kNever;
  for (const NodeId id : cluster.absent_nodes) {
    const NodeStatus& node = cluster.node(id);
    deadline = std::min(deadline, node.give_up_at);
    if (!node.record.down) continue;
    for (const JobId job : node.jobs) {
      deadline = std::min(deadline, give_up_time(cluster, cluster.jobs.at(job)));
    }
  }
  return deadline;
}

Mebibytes default_memory_per_cpu(Cluster& cluster) {
  if (cluster.settings.default_memory_per_cpu) return *cluster.settings.default_memory_per_cpu;
  if (!cluster.least_memory_per_cpu) {
    for (const NodeStatus& node : cluster.nodes) {
      const Resources& resources = node.planned.resources;
      if (resources.cpus == 0) continue;
      const Mebibytes each = resources.memory / resources.cpus;
      cluster.least_memory_per_cpu = std::min(each, cluster.least_memory_per_cpu.value_or(each));
    }
  }
  return cluster.least_memory_per_cpu.value_or(0);
}

}  // namespace rota::core
