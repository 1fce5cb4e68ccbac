#include "controller/machine_clashes.h"

#include "model/boot_settings.h"
#include "model/machine_text.h"
#include "model/text.h"

namespace rota::controller {
namespace {

// On its usual ports a BMC is the same in either protocol. Other ports of one host may lead to
// different BMCs, and one Redfish service may have several systems.
std::string bmc_identity(const Bmc& bmc) {
  const bool usual = bmc_port(bmc) == bmc_port({.protocol = bmc.protocol});
  return compose("{}{}{}", bmc.host, usual ? "" : compose(":{}", bmc.port), bmc.path);
}

bool is_edge_of(std::string_view subnet, const std::string& address) {
  const std::vector<std::string_view> parts = split(subnet, '/');
  const std::uint64_t bits = parse_unsigned(parts.back()).value_or(32);
  const Result<std::uint32_t> first = parse_ipv4(parts.front());
  if (!first || bits == 0 || bits > 30) return false;
  const std::uint32_t hosts = UINT32_MAX >> bits;
  return address == format_ipv4(*first & ~hosts) || address == format_ipv4(*first | hosts);
}

Failure refuse_namesakes(const std::string& one, const std::string& other) {
  return fail("{} and {} are one name to a resolver; spell them alike, or choose another", one,
              other);
}

}  // namespace

Result<void> refuse_duplicates(const std::vector<const Machine*>& machines) {
  std::map<std::string, const Machine*> names;
  std::map<std::string, std::string> holders;
  for (const Machine* machine : machines) {
    const auto [namesake, is_new] = names.emplace(lower_case(machine->name), machine);
    if (!is_new) return refuse_namesakes(namesake->second->name, machine->name);
    for (const auto& [address, holder] :
         {std::pair{machine->mac, machine->name}, std::pair{machine->address, machine->name},
          std::pair{bmc_identity(machine->bmc), "the BMC of " + machine->name}}) {
      if (address.empty()) continue;
      const auto [earlier, is_free] = holders.emplace(address, holder);
      if (is_free) continue;
      return fail("{} and {} would both have the address {}; give one of them another",
                  earlier->second, holder, address);
    }
  }
  return {};
}

Neighbours::Neighbours(const State& state, const Inventory& inventory)
    : settings_(state.cluster.settings) {
  const auto note = [&](const std::string& name, const std::string& endpoint) {
    by_lower_case_.emplace(lower_case(name), name);
    const auto entry = inventory.entries().find(name);
    if (entry != inventory.entries().end() && !entry->second.stored.machine.address.empty()) return;
    // All nodes of a personal cluster share the loopback address.
    if (!endpoint.starts_with("127.")) by_address_[endpoint.substr(0, endpoint.rfind(':'))] = name;
  };
  for (const core::NodeStatus& node : state.cluster.nodes) {
    if (node.record.removed) continue;
    note(node.record.name, node.record.address);
    for (const NetworkAddress& link : node.record.networks) note(node.record.name, link.address);
  }
  for (const auto& [name, host] : state.hosts) {
    if (const std::shared_ptr<Session> session = host.lock()) note(name, session->address);
  }
}

Result<void> Neighbours::refuse_clash(const Machine& before, const Machine& after) const {
  const auto namesake = by_lower_case_.find(lower_case(after.name));
  if (namesake != by_lower_case_.end() && namesake->second != after.name)
    return refuse_namesakes(namesake->second, after.name);
  if (after.address.empty() || after.address == before.address) return {};
  return refuse_address(after.address, after.name);
}

Result<void> Neighbours::refuse_address(const std::string& address, const std::string& name) const {
  const auto holder = by_address_.find(address);
  if (holder != by_address_.end() && holder->second == name) return {};
  const BootSettings& boot = boot_settings(settings_);
  if (address == boot.address || address == boot.gateway) {
    return fail("{} is the address of the {} in [boot]; give {} another", address,
                address == boot.address ? "head" : "gateway", name);
  }
  if (is_edge_of(boot.subnet, address)) {
    return fail("{} stands for the whole subnet {}; give {} another address", address, boot.subnet,
                name);
  }
  if (holder == by_address_.end()) return {};
  return fail("the host {} already has the address {}; give {} another", holder->second, address,
              name);
}

}  // namespace rota::controller
