#include "cli/session/host_addresses.h"

#include <netdb.h>
#include <netinet/in.h>

#include <array>
#include <cstring>

namespace rota::cli {

std::string HostAddress::bytes() const {
  std::string whole(sizeof storage, '\0');
  std::memcpy(whole.data(), &storage, sizeof storage);
  return storage.ss_family == AF_INET
             ? whole.substr(offsetof(sockaddr_in, sin_addr), sizeof(in_addr))
             : whole.substr(offsetof(sockaddr_in6, sin6_addr), sizeof(in6_addr));
}

bool HostAddress::is_loopback() const {
  const std::string own = bytes();
  return storage.ss_family == AF_INET ? own[0] == IN_LOOPBACKNET
                                      : std::memcmp(own.data(), &in6addr_loopback, own.size()) == 0;
}

std::vector<HostAddress> addresses_of(const std::string& host, std::uint16_t port) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* list = nullptr;
  std::vector<HostAddress> addresses;
  if (host.empty() || ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &list) != 0)
    return addresses;
  for (const addrinfo* entry = list; entry != nullptr; entry = entry->ai_next) {
    HostAddress& address = addresses.emplace_back(HostAddress{.size = entry->ai_addrlen});
    std::memcpy(&address.storage, entry->ai_addr, entry->ai_addrlen);
  }
  ::freeaddrinfo(list);
  return addresses;
}

std::string name_of(const HostAddress& address) {
  std::array<char, NI_MAXHOST> name{};
  const void* place = &address.storage;
  const int status = ::getnameinfo(static_cast<const sockaddr*>(place), address.size, name.data(),
                                   name.size(), nullptr, 0, NI_NAMEREQD);
  return status == 0 ? name.data() : "";
}

}  // namespace rota::cli
