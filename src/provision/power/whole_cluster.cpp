#include "provision/power/whole_cluster.h"

#include <set>

#include "client/fleet/fleet.h"
#include "model/limits.h"
#include "model/text.h"
#include "os/machine.h"

namespace rota::provision {

Result<std::vector<std::string>> drain_undrained(client::Connection& cluster,
                                                 const std::vector<std::string>& names,
                                                 const std::string& reason) {
  const Result<std::vector<NodeView>> nodes = cluster.nodes();
  if (!nodes) return pass_on(nodes);
  const std::set<std::string> wanted{names.begin(), names.end()};
  wire::NodeRequest request{.action = wire::NodeAction::Drain,
                            .reason = printable(reason).substr(0, kMaxNameBytes)};
  for (const NodeView& node : *nodes) {
    if (!node.drain && wanted.contains(node.name)) request.names.push_back(node.name);
  }
  if (request.names.empty()) return request.names;
  return cluster.change_nodes(request).map([&](const auto& /*results*/) { return request.names; });
}

Result<std::vector<Machine>> without_heads(client::Connection& cluster,
                                           std::vector<Machine> machines) {
  const Result<std::vector<client::FleetHost>> hosts = client::fleet_hosts(cluster);
  if (!hosts) return pass_on(hosts);
  const std::string own = os::host_name();
  std::set<std::string> spared = {own, own.substr(0, own.find('.'))};
  for (const client::FleetHost& host : *hosts) {
    if (host.head) spared.insert(host.name);
  }
  std::erase_if(machines, [&](const Machine& machine) { return spared.contains(machine.name); });
  return machines;
}

Result<client::Connection> duty_connection() {
  return client::Connection::open().map([](const client::Connection& usual) {
    return client::Connection{usual.socket_path(), std::chrono::seconds{5}};
  });
}

Result<std::vector<std::string>> all_node_names(client::Connection& cluster) {
  const Result<std::vector<NodeView>> nodes = cluster.nodes();
  if (!nodes) return pass_on(nodes);
  std::vector<std::string> names;
  for (const NodeView& node : *nodes) names.push_back(node.name);
  return names;
}

}  // namespace rota::provision
