#include "controller/ccm_launch.h"

#include <arpa/inet.h>

#include <algorithm>

namespace rota::controller {
namespace {

// An agent chose `address`, so only a number goes into other nodes' files.
std::string host_line(const std::string& address, const std::string& name) {
  in6_addr parsed{};
  const int family = address.find(':') == std::string::npos ? AF_INET : AF_INET6;
  const bool valid =
      address.find('\0') == std::string::npos && ::inet_pton(family, address.c_str(), &parsed) == 1;
  return valid ? compose("{} {}\n", address, name) : "";
}

std::string without_port(std::string_view address) {
  address = address.substr(0, address.rfind(':'));
  return std::string{address.starts_with('[') ? address.substr(1, address.size() - 2) : address};
}

}  // namespace

void add_ccm(const core::Cluster& cluster, const Job& job, wire::Launch& launch) {
  if (!job.spec->ccm) return;
  for (const NodeShare& share : job.nodes) {
    const Node& node = cluster.node(share.node).record;
    launch.host_lines += host_line(without_port(node.address), node.name);
    for (const Network& network : cluster.settings.site.networks) {
      const auto link = std::ranges::find(node.networks, network.name, &NetworkAddress::network);
      if (link != node.networks.end() && !network.suffix.empty())
        launch.host_lines += host_line(link->address, node.name + network.suffix);
    }
  }
  std::vector<BindMount>& binds = launch.setup.containment.binds;
  binds.insert(binds.end(), launch.setup.ccm.binds.begin(), launch.setup.ccm.binds.end());
}

}  // namespace rota::controller
