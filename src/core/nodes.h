// Nodes come and go. One that is silent stays in the plan for the node time-out, and keeps its jobs
// even after that: a run is given up only when it must be dead, or when nobody needs it to be.
#pragma once

#include <string>
#include <vector>

#include "core/cluster.h"

namespace rota::core {

// What an agent says when it connects.
struct Arrival {
  std::string name;
  Resources detected;
  std::string incarnation;
  std::string address;
  std::vector<RunKey> running;
  std::vector<RunReport> ended;
  std::vector<NetworkAddress> networks;
  std::vector<std::string> failures;  // Of its health checks.
  std::vector<DeviceFinding> devices;
  std::optional<Allocation> allocation;
  std::uint32_t threads_per_core = 1;
};

// Events.
NodeId on_node_connected(Cluster& cluster, const Arrival& arrival, Time now);
void on_node_disconnected(Cluster& cluster, NodeId id, Time now);
void on_node_report(Cluster& cluster, NodeId id, const RunReport& report, Time now);

// The node's BMC says that it is off, so its runs are dead. Its session has been dropped.
void on_node_off(Cluster& cluster, NodeId id, Time now);
// The node is gone, and so is whatever ran on it. It comes back if its agent connects.
void on_node_removed(Cluster& cluster, NodeId id, EndCause runs_ended_by, Time now);

// Empty for a node that was removed, too.
std::optional<NodeId> find_node(const Cluster& cluster, const std::string& name);
// After any change to what a node has or whether it takes work.
void tell_planner(Cluster& cluster, NodeStatus& node, PromiseCause cause);
void restore_node(Cluster& cluster, Node record);
// Sets when a node that is away counts as down.
void await_until(Cluster& cluster, NodeStatus& node, Time time);
// Of a node whose agent is away. The admins are told `reason`.
void mark_down(Cluster& cluster, NodeStatus& node, PromiseCause cause = PromiseCause::NodeFailed,
               const std::string& reason = "its agent does not answer");
// Whether a node is away but not yet down.
bool awaits_nodes(const Cluster& cluster);
// Marks nodes down whose time is up, and gives up the runs on down nodes that are past waiting for.
void review_absent_nodes(Cluster& cluster);
Time next_node_deadline(const Cluster& cluster);

// Without those that stand for networks.
std::vector<std::string> configured_features(const NodeStatus& node);
Mebibytes default_memory_per_cpu(Cluster& cluster);

}  // namespace rota::core
