// TCP addresses and sockets, below TLS. Every socket is close-on-exec.
#pragma once

#include <string>
#include <vector>

#include "model/result.h"
#include "model/time.h"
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
// The host "::" takes both families, or IPv4 alone where the kernel has no IPv6.
Result<TcpListener> listen_tcp(const Address& address);

// Blocks, and tries each of the host's addresses. Later reads and writes wait as long at most.
Result<Descriptor> connect_tcp(const Address& address, Duration patience);

// The numeric address of either end; IPv4 is written as such on a socket of both families.
std::string local_host(int socket);
std::string remote_host(int socket);
// False for a numeric address that means nothing to other hosts: loopback and link-local ones.
bool others_can_dial(const std::string& numeric_host);
// The numeric addresses of this host that others could dial.
std::vector<std::string> dialable_hosts();
// What other hosts most likely reach this one by: its name, unless that leads only to loopback.
std::string guess_public_host();

// Sends small frames at once, and breaks an idle connection 20 s after its peer vanishes.
void tune_connection(int socket);
// Breaks it sooner: when a probe or output has gone unanswered for 5 s, so within 10 s of a cut.
// Not for a peer that may rightly stop reading.
void limit_unacknowledged_time(int socket);

}  // namespace rota::wire
