// TCP addresses and sockets, below TLS. Every socket is close-on-exec.
#pragma once

#include <string>

#include "model/result.h"
#include "wire/descriptor.h"

namespace rota::wire {

struct Address {
  std::string host;
  std::uint16_t port = 0;
};

// HOST:PORT or [IPV6]:PORT.
Result<Address> parse_address(const std::string& text);
std::string format_address(const Address& address);

struct TcpListener {
  Descriptor socket;  // Non-blocking.
  Address address;    // With the real port.
};
Result<TcpListener> listen_tcp(const Address& address);

// Sends small frames at once, and breaks an idle connection 20 s after its peer vanishes.
void tune_connection(int socket);
// Also breaks it when output has waited for 20 s. Not for a peer that may rightly stop reading.
void limit_unacknowledged_time(int socket);

}  // namespace rota::wire
