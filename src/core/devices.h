// The devices of nodes: which of them jobs may have. An admin's mark is on a device's id, and is
// independent of what the node finds, so that neither lifts the other.
#pragma once

#include "core/cluster.h"

namespace rota::core {

// Takes what is disabled or lost out of the node's count, and names the devices' kind.
void plan_devices(const Settings& settings, const Node& record, plan::PlanNode& node);
// The feature that a node needs for this kind; empty where all devices are GPUs.
std::string device_feature(const Settings& settings, std::string_view kind);

const NodeMark* disabling_mark(const Node& record, const std::string& id);
// Null if no job has the device.
const Job* device_holder(const Cluster& cluster, const NodeStatus& node, std::uint32_t index);
// Tells the admins of those that were lost. The caller tells the planner.
void take_devices(Cluster& cluster, Node& record, std::vector<DeviceFinding> devices);

// A running job keeps its device. With no mark, the devices are activated.
void on_devices_marked(Cluster& cluster, NodeId id, const std::vector<std::string>& devices,
                       const std::optional<NodeMark>& mark);

}  // namespace rota::core
