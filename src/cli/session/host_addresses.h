// The system's name service, as far as sessions need it. Either call may wait for a name server.
#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <string>
#include <vector>

namespace rota::cli {

struct HostAddress {
  sockaddr_storage storage{};
  socklen_t size = 0;

  // Without the port: 4 or 16.
  std::string bytes() const;
  bool is_loopback() const;
};

// Of a name or a number. Empty if it has none.
std::vector<HostAddress> addresses_of(const std::string& host, std::uint16_t port = 0);
// Empty if it has none.
std::string name_of(const HostAddress& address);

}  // namespace rota::cli
