#include "core/node_views.h"

#include <algorithm>

#include "core/absences.h"
#include "core/allocations.h"
#include "core/nodes.h"
#include "core/reservations.h"
#include "model/natural_order.h"
#include "model/text.h"
#include "plan/absence.h"

namespace rota::core {
namespace {

std::vector<std::string> lingering_jobs(const Cluster& cluster, const NodeStatus& node) {
  std::vector<std::string> labels;
  labels.reserve(node.stuck.size() + node.strays.size());
  for (const JobId id : node.stuck) labels.push_back(job_label(cluster.jobs.at(id)));
  for (const RunKey& run : node.strays) labels.push_back(std::to_string(number(run.job)));
  return labels;
}

NodeView view_of(const Cluster& cluster, const NodeStatus& node) {
  const Node& record = node.record;
  NodeView view{.name = record.name,
                .reason = reason_of_node(cluster, node),
                .total = node.planned.resources,
                .share = node.planned.share,
                .features = configured_features(node),
                .drain = record.drain,
                .fault = record.fault,
                .illness = record.illness,
                .networks = record.networks,
                .threads_per_core = record.threads_per_core};
  for (const JobId id : node.jobs) {
    const Job& job = cluster.jobs.at(id);
    view.used = view.used + std::ranges::find(job.nodes, record.id, &NodeShare::node)->resources;
    view.jobs.push_back(job_label(job));
  }
  // Time-shared jobs each count the whole node.
  view.used.cpus = std::min(view.used.cpus, view.total.cpus);
  view.state = state_of_node(node, view.used.cpus);
  view.allocation = record.allocation;
  view.reservations = reservations_on(cluster, record.id);
  view.address = record.address;
  if (node.connected) view.load = node.load;
  return view;
}

}  // namespace

NodeState state_of_node(const NodeStatus& node, std::int32_t used_cpus) {
  const Node& record = node.record;
  if (is_away(record, AbsenceKind::Reimaging)) return NodeState::Reimaging;
  if (record.down) return NodeState::Down;
  if (record.drain || record.fault)
    return node.jobs.empty() ? NodeState::Drained : NodeState::Draining;
  if (record.illness) return record.ill_for_long ? NodeState::Down : NodeState::Suspect;
  if (is_away(record, AbsenceKind::Asleep)) return NodeState::Asleep;
  if (is_away(record, AbsenceKind::Waking)) return NodeState::Waking;
  if (!node.connected) return NodeState::Unresponsive;
  if (!node.planned.up) return NodeState::Completing;
  if (node.jobs.empty()) return NodeState::Idle;
  return used_cpus == node.planned.resources.cpus ? NodeState::Allocated : NodeState::Mixed;
}

std::string reason_of_node(const Cluster& cluster, const NodeStatus& node) {
  std::vector<std::string> reasons;
  for (const auto* mark : {&node.record.drain, &node.record.fault, &node.record.illness}) {
    if (*mark) reasons.push_back((*mark)->reason);
  }
  if (is_retired(cluster, node.record)) reasons.emplace_back("its allocation is ending");
  if (!node.connected && !node.record.absence) reasons.emplace_back("its agent does not answer");
  if (std::string absence = describe_absence(node.record); !absence.empty())
    reasons.push_back(std::move(absence));
  if (const std::vector<std::string> jobs = lingering_jobs(cluster, node); !jobs.empty()) {
    reasons.push_back(compose("processes of job {} have not ended yet", join(jobs, ", ")));
  }
  return join(reasons, "; ");
}

std::vector<Resources> use_of_nodes(const Cluster& cluster) {
  std::vector<Resources> used(cluster.nodes.size());
  for (const plan::Entry* entry : cluster.planner.running()) {
    if (plan::is_absence(entry->job)) continue;
    for (const NodeShare& share : entry->shares) {
      Resources& sum = used[number(share.node)];
      sum = sum + share.resources;
      sum.cpus = std::min(sum.cpus, cluster.node(share.node).planned.resources.cpus);
    }
  }
  return used;
}

std::vector<NodeView> unseen_nodes(const Cluster& cluster) {
  std::vector<NodeView> views;
  std::set<std::string> unseen;
  for (const NodeSettings& entry : cluster.settings.nodes) {
    for (const std::string& name : entry.names) {
      if (cluster.node_ids.contains(name) || !unseen.insert(name).second) continue;
      views.push_back(
          {.name = name, .state = NodeState::Down, .reason = "its agent has never connected"});
    }
  }
  return views;
}

std::vector<NodeView> list_nodes(const Cluster& cluster, std::size_t first, std::size_t end) {
  std::vector<NodeView> views;
  for (std::size_t id = first; id < std::min(end, cluster.nodes.size()); ++id) {
    const NodeStatus& node = cluster.nodes[id];
    if (!node.record.removed) views.push_back(view_of(cluster, node));
  }
  if (end < cluster.nodes.size()) return views;
  std::ranges::move(unseen_nodes(cluster), std::back_inserter(views));
  return views;
}

std::vector<NodeView> list_nodes(const Cluster& cluster) {
  std::vector<NodeView> views = list_nodes(cluster, 0, cluster.nodes.size());
  std::ranges::sort(views, naturally_before, &NodeView::name);
  return views;
}

}  // namespace rota::core
