#include "core/devices.h"

#include <algorithm>

#include "core/nodes.h"
#include "policy/device_rules.h"

namespace rota::core {

void plan_devices(const Settings& settings, const Node& record, plan::PlanNode& node) {
  if (record.detected.gpus == 0) return;
  const std::string_view kind = policy::device_kind_on(settings.site, record.name);
  for (std::uint32_t index = 0; index < record.devices.size(); ++index) {
    const DeviceFinding& device = record.devices[index];
    // The kinds differ until the agent has heard of a reload.
    if (!device.problem.empty() || device.kind != kind ||
        disabling_mark(record, device.id) != nullptr) {
      node.unusable_gpus.push_back(index);
    }
  }
  const auto usable = record.detected.gpus - static_cast<std::int32_t>(node.unusable_gpus.size());
  node.resources.gpus = std::clamp(usable, 0, node.resources.gpus);
  if (std::string feature = device_feature(settings, kind); !feature.empty()) {
    node.features.push_back(std::move(feature));
  }
}

std::string device_feature(const Settings& settings, std::string_view kind) {
  const bool mixed = std::ranges::any_of(
      settings.site.devices, [](const DeclaredDevices& entry) { return entry.kind != kGpuKind; });
  return mixed || kind != kGpuKind ? compose("%devices {}", kind) : "";
}

const NodeMark* disabling_mark(const Node& record, const std::string& id) {
  const auto found = std::ranges::find(record.disabled_devices, id, &DisabledDevice::id);
  return found == record.disabled_devices.end() ? nullptr : &found->mark;
}

const Job* device_holder(const Cluster& cluster, const NodeStatus& node, std::uint32_t index) {
  for (const JobId id : node.jobs) {
    const Job& job = cluster.jobs.at(id);
    const auto share = std::ranges::find(job.nodes, node.record.id, &NodeShare::node);
    if (std::ranges::count(share->gpu_indices, index) > 0) return &job;
  }
  return nullptr;
}

void take_devices(Cluster& cluster, Node& record, std::vector<DeviceFinding> devices) {
  for (std::size_t index = 0; index < devices.size(); ++index) {
    const DeviceFinding& device = devices[index];
    const bool known = index < record.devices.size() && !record.devices[index].problem.empty();
    if (device.problem.empty() || known || disabling_mark(record, device.id) != nullptr) continue;
    cluster.effects.emplace_back(
        NotifyAdmins{record.name, "degraded",
                     compose("device {} ({}) is lost: {}", index, device.id, device.problem)});
  }
  record.devices = std::move(devices);
}

void on_devices_marked(Cluster& cluster, NodeId id, const std::vector<std::string>& devices,
                       const std::optional<NodeMark>& mark) {
  NodeStatus& node = cluster.node(id);
  std::vector<DisabledDevice>& disabled = node.record.disabled_devices;
  for (const std::string& device : devices) {
    std::erase_if(disabled, [&device](const DisabledDevice& entry) { return entry.id == device; });
    if (mark) disabled.push_back({device, *mark});
  }
  cluster.unsaved_nodes.insert(id);
  tell_planner(cluster, node, PromiseCause::AdminChange);
}

}  // namespace rota::core
