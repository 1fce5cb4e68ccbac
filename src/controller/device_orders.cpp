#include "controller/device_orders.h"

#include <algorithm>

#include "core/devices.h"
#include "core/marks.h"
#include "core/nodes.h"
#include "model/device_text.h"
#include "model/limits.h"
#include "model/text.h"

namespace rota::controller {
namespace {

using DeviceNodes = std::vector<const core::NodeStatus*>;

bool administers(const core::Cluster& cluster, const policy::Caller& caller, const Node& node) {
  return caller.admin || (caller.host == node.name && policy::is_admin(cluster.settings.site.admins,
                                                                       caller.user, caller.groups));
}

bool may_look_at(const core::Cluster& cluster, const policy::Caller& caller,
                 const core::NodeStatus& node) {
  const auto is_own = [&](JobId id) { return policy::acts_as_owner(caller, cluster.jobs.at(id)); };
  return caller.admin || caller.host == node.record.name ||
         (caller.vouched_for && std::ranges::any_of(node.jobs, is_own));
}

Result<DeviceNodes> choose_device_nodes(const core::Cluster& cluster, const policy::Caller& caller,
                                        const std::vector<std::string>& names) {
  DeviceNodes nodes;
  if (names.empty()) {
    for (const core::NodeStatus& node : cluster.nodes) {
      if (!node.record.devices.empty() && may_look_at(cluster, caller, node))
        nodes.push_back(&node);
    }
  }
  for (const std::string& typed : names) {
    const std::string& name = typed == "." ? caller.host : typed;
    const std::optional<NodeId> id = core::find_node(cluster, name);
    if (!id) return core::no_such_node(name);
    if (!may_look_at(cluster, caller, cluster.node(*id))) {
      return fail(ErrorKind::Denied, "you hold no job on {}; `rota nodes` counts its devices",
                  name);
    }
    nodes.push_back(&cluster.node(*id));
  }
  return nodes;
}

Result<std::vector<std::uint32_t>> choose_devices(const Node& node,
                                                  const std::vector<std::string>& wanted) {
  std::vector<std::uint32_t> indices;
  for (std::uint32_t index = 0; wanted.empty() && index < node.devices.size(); ++index) {
    indices.push_back(index);
  }
  for (const std::string& word : wanted) {
    std::uint64_t index =
        std::ranges::find(node.devices, word, &DeviceFinding::id) - node.devices.begin();
    if (index == node.devices.size()) index = parse_unsigned(word).value_or(index);
    if (index >= node.devices.size()) {
      return fail(ErrorKind::NotFound,
                  "{0} has no device {1}; `rota device -w {0}` lists any that it has", node.name,
                  in_quotes(word));
    }
    if (std::ranges::count(indices, index) == 0)
      indices.push_back(static_cast<std::uint32_t>(index));
  }
  return indices;
}

Result<void> check_reset(const Node& node, std::uint32_t index, const Job* holder) {
  const DeviceFinding& device = node.devices[index];
  if (device.problem.empty() && core::disabling_mark(node, device.id) == nullptr) {
    return fail(ErrorKind::WrongState,
                "a job could start on device {1} of {0} during a reset; first run `rota device "
                "disable -w {0} {1}`",
                node.name, index);
  }
  if (holder == nullptr) return {};
  return fail(ErrorKind::WrongState, "job {} has device {} of {}; let it end, or cancel it",
              job_label(*holder), index, node.name);
}

Result<DeviceOrder> order_for(const core::Cluster& cluster, const policy::Caller& caller,
                              const core::NodeStatus& node, const DeviceOrder& asked) {
  const Node& record = node.record;
  DeviceOrder order{.action = asked.action, .reason = asked.reason};
  if (!administers(cluster, caller, record)) {
    if (asked.action > DeviceAction::EndProcesses) {
      return fail(ErrorKind::Denied, "only an admin can {} a device, on the head or on {} itself",
                  device_action_name(asked.action), record.name);
    }
    order.only_user = caller.user.uid;
  }
  const Result<std::vector<std::uint32_t>> indices = choose_devices(record, asked.devices);
  if (!indices) return pass_on(indices);
  for (const std::uint32_t index : *indices) {
    const Job* holder = core::device_holder(cluster, node, index);
    if (asked.action == DeviceAction::Reset) {
      if (const Result<void> safe = check_reset(record, index, holder); !safe) return pass_on(safe);
    }
    order.devices.push_back(record.devices[index].id);
    if (holder != nullptr) order.held.push_back(order.devices.back());
  }
  return order;
}

void record_order(core::Cluster& cluster, const policy::Caller& caller, const std::string& node,
                  const DeviceOrder& order) {
  if (order.action == DeviceAction::Show || order.only_user) return;
  cluster.audit(caller, compose("device {} {} on {}{}", device_action_name(order.action),
                                join(order.devices, ","), node,
                                order.reason.empty() ? "" : ": " + order.reason));
  if (order.action != DeviceAction::Disable) return;
  core::on_devices_marked(cluster, cluster.node_ids.at(node), order.devices,
                          NodeMark{order.reason, caller.user.name, cluster.now});
}

}  // namespace

Result<DeviceOrders> accept_device_order(State& state, const policy::Caller& caller,
                                         const wire::OperationRequest& request) {
  core::Cluster& cluster = state.cluster;
  const DeviceOrder& asked = *request.devices;
  if (asked.action > DeviceAction::Reset) return fail("this controller knows no such order");
  if (asked.reason.size() > kMaxNameBytes) return fail("a reason may have {} bytes", kMaxNameBytes);
  if (asked.action != DeviceAction::Show && request.nodes.empty()) {
    return fail("name the node with -w; `rota device` lists the devices");
  }
  const Result<DeviceNodes> nodes = choose_device_nodes(cluster, caller, request.nodes);
  if (!nodes) return pass_on(nodes);
  DeviceOrders orders;
  for (const core::NodeStatus* node : *nodes) {
    Result<DeviceOrder> order = order_for(cluster, caller, *node, asked);
    if (!order) return pass_on(order);
    if (!order->devices.empty()) orders[node->record.name] = std::move(*order);
  }
  cluster.advance(state.now());
  for (const auto& [node, order] : orders) record_order(cluster, caller, node, order);
  return orders;
}

void conclude_device_order(State& state, const DeviceOrder& order, wire::OperationResult& result) {
  core::Cluster& cluster = state.cluster;
  const std::optional<NodeId> id = core::find_node(cluster, result.node);
  if (!id) return;
  if (order.action == DeviceAction::Disable && result.error) {
    result.error->message.insert(0, "no more jobs get the devices, but ");
  }
  if (order.action == DeviceAction::Activate && !result.error) {
    cluster.advance(state.now());
    core::on_devices_marked(cluster, *id, order.devices, std::nullopt);
  }
  const core::NodeStatus& node = cluster.node(*id);
  std::erase_if(result.devices, [&order](const DeviceStatus& device) {
    return std::ranges::count(order.devices, device.id) == 0;
  });
  for (DeviceStatus& device : result.devices) {
    if (const Job* job = core::device_holder(cluster, node, device.index))
      device.job = job_label(*job);
    const NodeMark* mark = core::disabling_mark(node.record, device.id);
    if (mark == nullptr) continue;
    device.readiness = Readiness::Disabled;
    device.reason = compose("by {}{}", mark->by, mark->reason.empty() ? "" : ": " + mark->reason);
  }
}

}  // namespace rota::controller
