#include "core/marks.h"

#include <algorithm>

#include "core/devices.h"
#include "core/nodes.h"
#include "model/limits.h"
#include "model/text.h"

namespace rota::core {
namespace {

std::string shortened(std::string reason) {
  reason.resize(std::min(reason.size(), kMaxNameBytes));
  return reason;
}

void save(Cluster& cluster, NodeStatus& node, PromiseCause cause) {
  cluster.unsaved_nodes.insert(node.record.id);
  tell_planner(cluster, node, cause);
}

void notify(Cluster& cluster, const Node& node, std::string state, std::string reason) {
  cluster.effects.emplace_back(NotifyAdmins{node.name, std::move(state), std::move(reason)});
}

Time down_time(const Cluster& cluster, NodeId suspect) {
  return cluster.node(suspect).record.illness->at + cluster.settings.site.health.suspect_time;
}

void take_failures(Cluster& cluster, Node& record, const std::vector<std::string>& failures) {
  if (failures.empty()) {
    if (record.illness) notify(cluster, record, "up", "it passes its health checks again");
    record.illness.reset();
    record.ill_for_long = false;
    cluster.suspect_nodes.erase(record.id);
    return;
  }
  const std::string reason = shortened(join(failures, "; "));
  if (record.illness) {
    record.illness->reason = reason;
    return;
  }
  record.illness = {.reason = reason, .at = cluster.now};
  cluster.suspect_nodes.insert(record.id);
  notify(cluster, record, "suspect", reason);
}

}  // namespace

Failure no_such_node(const std::string& name) {
  return fail(ErrorKind::NotFound, "there is no node '{}'; `rota nodes` lists them",
              printable(name));
}

Result<void> on_drain(Cluster& cluster, const policy::Caller& admin, const std::string& node,
                      const std::string& reason, Time now) {
  cluster.advance(now);
  const std::optional<NodeId> id = find_node(cluster, node);
  if (!id) return no_such_node(node);
  std::optional<NodeMark>& drain = cluster.node(*id).record.drain;
  if (drain && drain->reason == shortened(reason)) return {};
  drain = {shortened(reason), admin.user.name, cluster.now};
  cluster.audit(admin, compose("drain {}: {}", node, drain->reason));
  save(cluster, cluster.node(*id), PromiseCause::NodeDrained);
  return {};
}

Result<void> on_resume(Cluster& cluster, const policy::Caller& admin, const std::string& node,
                       Time now) {
  cluster.advance(now);
  const std::optional<NodeId> id = find_node(cluster, node);
  if (!id) return no_such_node(node);
  Node& record = cluster.node(*id).record;
  if (!record.drain && !record.fault) {
    if (!record.illness) return {};
    return fail(
        ErrorKind::WrongState,
        "{} is not drained; it fails a health check ({}), and returns by itself once it passes",
        node, printable(record.illness->reason));
  }
  record.drain = record.fault = std::nullopt;
  cluster.audit(admin, "resume " + node);
  save(cluster, cluster.node(*id), PromiseCause::AdminChange);
  return {};
}

void on_findings(Cluster& cluster, NodeId id, NodeFindings findings, Time now) {
  cluster.advance(now);
  take_findings(cluster, cluster.node(id), std::move(findings));
}

void take_findings(Cluster& cluster, NodeStatus& node, NodeFindings findings) {
  node.record.detected = findings.detected;
  node.record.networks = std::move(findings.networks);
  take_devices(cluster, node.record, std::move(findings.devices));
  take_failures(cluster, node.record, findings.failures);
  save(cluster, node, PromiseCause::NodeFailed);
}

void mark_fault(Cluster& cluster, NodeId id, std::string reason) {
  NodeStatus& node = cluster.node(id);
  if (node.record.fault) return;
  node.record.fault = {.reason = shortened(std::move(reason)), .at = cluster.now};
  notify(cluster, node.record, "drained", node.record.fault->reason);
  save(cluster, node, PromiseCause::HookFailed);
}

Time next_health_deadline(const Cluster& cluster) {
  Time deadline = kNever;
  for (const NodeId id : cluster.suspect_nodes)
    deadline = std::min(deadline, down_time(cluster, id));
  return deadline;
}

void review_suspect_nodes(Cluster& cluster) {
  std::erase_if(cluster.suspect_nodes, [&cluster](NodeId id) {
    if (down_time(cluster, id) > cluster.now) return false;
    Node& record = cluster.node(id).record;
    record.ill_for_long = true;
    cluster.unsaved_nodes.insert(id);
    notify(cluster, record, "down", record.illness->reason);
    return true;
  });
}

}  // namespace rota::core
