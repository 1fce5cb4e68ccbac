#include "core/nodes.h"

#include <algorithm>

#include "core/absences.h"
#include "core/activity.h"
#include "core/allocations.h"
#include "core/devices.h"
#include "core/lifecycle.h"
#include "core/marks.h"
#include "core/runs.h"
#include "policy/queues.h"

namespace rota::core {
namespace {

plan::PlanNode configure(const Settings& settings, const Node& record) {
  constexpr Mebibytes kMostReserved = 4096;
  Resources has = record.detected;
  const Mebibytes reserved =
      settings.site.reserved_memory.value_or(std::min(kMostReserved, has.memory / 20));
  has.memory = std::max<Mebibytes>(0, has.memory - reserved);
  plan::PlanNode node{.id = record.id, .name = record.name, .resources = has};
  for (const NodeSettings& entry : settings.nodes) {
    if (!std::ranges::binary_search(entry.names, record.name)) continue;
    if (entry.cpus) node.resources.cpus = std::min(has.cpus, *entry.cpus);
    if (entry.gpus) node.resources.gpus = std::min(has.gpus, *entry.gpus);
    if (entry.memory) node.resources.memory = std::min(has.memory, *entry.memory);
    if (entry.scratch) node.resources.scratch = std::min(has.scratch, *entry.scratch);
    node.share = entry.share.value_or(node.share);
    node.max_jobs = entry.max_jobs.value_or(node.max_jobs);
    node.features.insert(node.features.end(), entry.features.begin(), entry.features.end());
  }
  plan_devices(settings, record, node);
  for (const QueueSettings& queue : settings.queues) {
    if (std::ranges::binary_search(queue.nodes, record.name))
      node.features.push_back(policy::queue_feature(queue.name));
  }
  for (const NetworkAddress& link : record.networks) {
    node.features.push_back(plan::network_feature(link.network));
  }
  std::ranges::sort(node.features);
  node.features.erase(std::unique(node.features.begin(), node.features.end()), node.features.end());
  return node;
}

NodeStatus& add_node(Cluster& cluster, Node record) {
  ROTA_ASSERT(number(record.id) == cluster.nodes.size());
  cluster.node_ids[record.name] = record.id;
  return cluster.nodes.emplace_back(NodeStatus{.record = std::move(record)});
}

void mark_absent(Cluster& cluster, NodeStatus& node) {
  node.connected = false;
  const bool awaited = !node.record.down && !node.record.absence;
  await_until(cluster, node, awaited ? cluster.now + cluster.settings.node_timeout : kNever);
  if (node.record.down) cluster.lost_nodes.insert(node.record.id);
}

void conclude(Cluster& cluster, Job& job, NodeId node, EndCause cause, std::string message) {
  take_outcome(cluster, job, {node},
               {.cause = cause, .at = cluster.now, .message = std::move(message)});
}

// For a run that `node` has never seen and cannot be sent now.
void give_up_launch(Cluster& cluster, Job& job, const Node& node, std::string_view why) {
  if (job.state == JobState::Running && job.nodes.front().node == node.id) {
    withdraw_promise(cluster, job, PromiseCause::NodeFailed);
    // The script never began, so even a job that must not run twice can be tried again.
    if (!job.spec->interactive)
      order_stop(cluster, job, JobState::Pending, compose("{} {}", node.name, why));
  }
  conclude(cluster, job, node.id, EndCause::Lost, compose("the node {}", why));
}

// Repeats whatever the agent may have missed about the runs that it should have.
void reconcile(Cluster& cluster, NodeStatus& node, const Arrival& arrival, bool rebooted) {
  const NodeId id = node.record.id;
  const std::set<RunKey> running{arrival.running.begin(), arrival.running.end()};
  node.strays = running;
  for (const JobId job_id : node.jobs) node.strays.erase(cluster.jobs.at(job_id).run());
  for (const JobId job_id : std::vector{node.jobs}) {
    Job& job = cluster.jobs.at(job_id);
    const bool present = running.contains(job.run());
    const bool never_sent = std::erase(node.unsent, job_id) > 0;
    if (job.state == JobState::Completing) {
      if (present) cluster.effects.emplace_back(StopRun{id, job.run()});
      if (!present) conclude(cluster, job, id, EndCause::Stopped, {});
    } else if (present) {
      // Its limit can have changed only if something was noted since its start.
      if (!job.changes.back().note.empty()) send_limit(cluster, job);
    } else if (rebooted && !never_sent) {
      conclude(cluster, job, id, EndCause::Lost, "the node restarted");
    } else if (!node.strays.empty()) {
      // Strays are not stored, so a new controller may have counted their room as free.
      give_up_launch(cluster, job, node.record, "still has an earlier job");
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
  return decided ? cluster.now : cluster.run_clocks.at(job.id).dead_by;
}

}  // namespace

void mark_down(Cluster& cluster, NodeStatus& node, PromiseCause cause, const std::string& reason) {
  const NodeId id = node.record.id;
  if (!std::exchange(node.record.down, true)) cluster.activity->went_down[id] = cluster.now;
  mark_absent(cluster, node);
  cluster.unsaved_nodes.insert(id);
  tell_planner(cluster, node, cause);
  cluster.effects.emplace_back(NotifyAdmins{node.record.name, "down", reason});
  for (const JobId job : std::vector{node.unsent})
    give_up_launch(cluster, cluster.jobs.at(job), node.record, "did not answer");
}

std::optional<NodeId> find_node(const Cluster& cluster, const std::string& name) {
  const auto known = cluster.node_ids.find(name);
  if (known == cluster.node_ids.end() || cluster.node(known->second).record.removed)
    return std::nullopt;
  return known->second;
}

void tell_planner(Cluster& cluster, NodeStatus& node, PromiseCause cause) {
  const Node& record = node.record;
  cluster.cpus_in_all -= node.planned.resources.cpus;
  if (record.removed) {
    cluster.least_memory_per_cpu.reset();
    node.planned = {};
    return cluster.planner.remove_node(record.id, cause);
  }
  const Resources before = node.planned.resources;
  node.planned = configure(cluster.settings, record);
  cluster.cpus_in_all += node.planned.resources.cpus;
  if (node.planned.resources != before) cluster.least_memory_per_cpu.reset();
  if (node.planned.resources.memory < before.memory) {
    // The default memory of waiting jobs may no longer be there to have.
    review_all(cluster);
  }
  node.planned.up = !record.down && !record.drain && !record.fault && !record.illness &&
                    node.strays.empty() && node.stuck.empty() && !is_retired(cluster, record);
  if (record.allocation) node.planned.until = record.allocation->until;
  cluster.planner.set_node(node.planned, cause);
}

void restore_node(Cluster& cluster, Node record) {
  if (record.illness && !record.ill_for_long) cluster.suspect_nodes.insert(record.id);
  NodeStatus& node = add_node(cluster, std::move(record));
  mark_absent(cluster, node);
  tell_planner(cluster, node, PromiseCause::NodeFailed);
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
  if (node.record.down && !node.record.removed) {
    cluster.effects.emplace_back(NotifyAdmins{arrival.name, "up", "its agent answers again"});
  }
  node.record.incarnation = arrival.incarnation;
  node.record.address = arrival.address;
  // An agent knows only the end that its allocation had at first.
  if (rebooted || !arrival.allocation) node.record.allocation = arrival.allocation;
  node.record.down = node.record.removed = false;
  node.connected = true;
  await_until(cluster, node, kNever);
  cluster.lost_nodes.erase(id);
  cluster.unsaved_nodes.insert(id);

  // Nothing may start on the node before it is clear what is there.
  for (const RunReport& report : arrival.ended) {
    take_report(cluster, {id}, report);
    cluster.effects.emplace_back(ForgetRun{id, report.run});
  }
  reconcile(cluster, node, arrival, rebooted);
  node.record.threads_per_core = std::max(arrival.threads_per_core, 1U);
  take_findings(cluster, node,
                {arrival.detected, arrival.networks, arrival.failures, arrival.devices});
  note_arrival(cluster, node);
  if (cluster.recovering_until && !awaits_nodes(cluster)) cluster.recovering_until.reset();
  settle(cluster);
  return id;
}

void on_node_disconnected(Cluster& cluster, NodeId id, Time now) {
  cluster.advance(now);
  NodeStatus& node = cluster.node(id);
  mark_absent(cluster, node);
  // The node stays in the plan only for the sake of promises. With none to keep, new jobs are
  // better off elsewhere.
  if (node.record.removed || node.record.absence || cluster.planner.has_waiting_jobs()) return;
  node.planned.up = false;
  cluster.planner.set_node(node.planned, PromiseCause::NodeFailed);
}

void on_node_report(Cluster& cluster, NodeId id, const RunReport& report, Time now) {
  NodeStatus& node = cluster.node(id);
  if (node.strays.erase(report.run) > 0) tell_planner(cluster, node, PromiseCause::NodeFailed);
  cluster.effects.emplace_back(ForgetRun{id, report.run});
  on_run_ended(cluster, {id}, report, now);
}

void on_node_off(Cluster& cluster, NodeId id, Time now) {
  cluster.advance(now);
  NodeStatus& node = cluster.node(id);
  if (!node.record.down && !node.record.absence)
    mark_down(cluster, node, PromiseCause::NodeFailed, "it was switched off");
  for (const JobId job : std::vector{node.jobs})
    conclude(cluster, cluster.jobs.at(job), id, EndCause::Lost, "the node was switched off");
  if (!awaits_nodes(cluster)) cluster.recovering_until.reset();
  settle(cluster);
}

void on_node_removed(Cluster& cluster, NodeId id, EndCause runs_ended_by, Time now) {
  cluster.advance(now);
  NodeStatus& node = cluster.node(id);
  if (node.record.removed) return;
  const auto cause = node.record.allocation ? PromiseCause::NodeFailed : PromiseCause::AdminChange;
  const char* loss = node.record.allocation ? "its allocation ended" : "the node was removed";
  forget_absence(cluster, node);
  node.record = {.id = id, .name = node.record.name, .down = true, .removed = true};
  node.strays.clear();
  cluster.suspect_nodes.erase(id);
  mark_absent(cluster, node);
  cluster.unsaved_nodes.insert(id);
  tell_planner(cluster, node, cause);
  for (const JobId job : std::vector{node.jobs}) {
    conclude(cluster, cluster.jobs.at(job), id, runs_ended_by,
             runs_ended_by == EndCause::Lost ? loss : "");
  }
  if (!awaits_nodes(cluster)) cluster.recovering_until.reset();
  settle(cluster);
}

void await_until(Cluster& cluster, NodeStatus& node, Time time) {
  cluster.awaited_nodes.erase({node.give_up_at, node.record.id});
  node.give_up_at = time;
  if (time < kNever) cluster.awaited_nodes.insert({time, node.record.id});
}

bool awaits_nodes(const Cluster& cluster) { return !cluster.awaited_nodes.empty(); }

void review_absent_nodes(Cluster& cluster) {
  while (awaits_nodes(cluster) && cluster.awaited_nodes.begin()->first <= cluster.now) {
    mark_down(cluster, cluster.node(cluster.awaited_nodes.begin()->second));
  }
  for (const NodeId id : cluster.lost_nodes) {
    for (const JobId job_id : std::vector{cluster.node(id).jobs}) {
      Job& job = cluster.jobs.at(job_id);
      if (give_up_time(cluster, job) > cluster.now) continue;
      conclude(cluster, job, id, EndCause::Lost, "the node was silent past the job's time limit");
    }
  }
  std::erase_if(cluster.lost_nodes, [&](NodeId id) { return cluster.node(id).jobs.empty(); });
}

Time next_node_deadline(const Cluster& cluster) {
  Time deadline = awaits_nodes(cluster) ? cluster.awaited_nodes.begin()->first : kNever;
  for (const NodeId id : cluster.lost_nodes) {
    for (const JobId job : cluster.node(id).jobs) {
      deadline = std::min(deadline, give_up_time(cluster, cluster.jobs.at(job)));
    }
  }
  return deadline;
}

std::vector<std::string> configured_features(const NodeStatus& node) {
  std::vector<std::string> features = node.planned.features;
  std::erase_if(features, [](const std::string& name) { return name.starts_with('%'); });
  return features;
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
