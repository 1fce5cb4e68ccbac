#include "node/agent/networks.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>

#include <algorithm>
#include <array>
#include <set>

#include "model/subnet.h"

namespace rota::node {
namespace {

std::set<std::string> interface_addresses() {
  std::set<std::string> addresses;
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) return addresses;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || (entry->ifa_flags & IFF_UP) == 0) continue;
    const int family = entry->ifa_addr->sa_family;
    const void* bytes = nullptr;
    if (family == AF_INET) bytes = &reinterpret_cast<sockaddr_in*>(entry->ifa_addr)->sin_addr;
    if (family == AF_INET6) bytes = &reinterpret_cast<sockaddr_in6*>(entry->ifa_addr)->sin6_addr;
    std::array<char, INET6_ADDRSTRLEN> text{};
    if (bytes != nullptr && ::inet_ntop(family, bytes, text.data(), text.size()) != nullptr) {
      addresses.emplace(text.data());
    }
  }
  ::freeifaddrs(first);
  return addresses;
}

}  // namespace

std::vector<NetworkAddress> own_addresses(const std::vector<Network>& networks) {
  std::vector<NetworkAddress> found;
  if (networks.empty()) return found;
  const std::set<std::string> addresses = interface_addresses();
  for (const Network& network : networks) {
    const auto match = std::ranges::find_if(addresses, [&](const std::string& address) {
      return is_in_subnet(address, network.subnet);
    });
    if (match != addresses.end()) found.push_back({network.name, *match});
  }
  return found;
}

}  // namespace rota::node
