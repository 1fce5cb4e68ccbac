#include "wire/tcp_socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <memory>

#include "model/text.h"

namespace rota::wire {
namespace {

constexpr int kProbeSeconds = 5;
constexpr int kProbes = 3;
constexpr int kSilenceMilliseconds = (1 + kProbes) * kProbeSeconds * 1000;

void set_option(int socket, int level, int option, int value) {
  ::setsockopt(socket, level, option, &value, sizeof value);
}

std::uint16_t port_of(int socket) {
  sockaddr_in6 name{};  // An IPv4 name is shorter, with its port in the same place.
  socklen_t size = sizeof name;
  ::getsockname(socket, reinterpret_cast<sockaddr*>(&name), &size);
  return ntohs(name.sin6_port);
}

}  // namespace

Result<Address> parse_address(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  std::string host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  const std::uint64_t port = parse_unsigned(text.substr(colon + 1)).value_or(UINT64_MAX);
  if (colon == std::string::npos || host.empty() || port > UINT16_MAX ||
      (!bracketed && host.find(':') != std::string::npos)) {
    return fail("'{}' is not an address; write HOST:PORT or [IPV6]:PORT", printable(text));
  }
  return Address{host, static_cast<std::uint16_t>(port)};
}

std::string format_address(const Address& address) {
  return address.host.find(':') == std::string::npos
             ? compose("{}:{}", address.host, address.port)
             : compose("[{}]:{}", address.host, address.port);
}

Result<TcpListener> listen_tcp(const Address& address) {
  const std::string what = "cannot listen on " + format_address(address);
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const int status =
      ::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &first);
  if (status != 0) return fail("{}: {}", what, ::gai_strerror(status));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner{first, ::freeaddrinfo};

  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    Descriptor socket{::socket(entry->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
    if (!socket) continue;
    set_option(socket.get(), SOL_SOCKET, SO_REUSEADDR, 1);
    if (::bind(socket.get(), entry->ai_addr, entry->ai_addrlen) == 0 &&
        ::listen(socket.get(), SOMAXCONN) == 0) {
      const std::uint16_t port = port_of(socket.get());
      return TcpListener{std::move(socket), {address.host, port}};
    }
  }
  return fail_errno(what);
}

void tune_connection(int socket) {
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, kProbeSeconds);
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, kProbeSeconds);
  set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, kProbes);
}

void limit_unacknowledged_time(int socket) {
  set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, kSilenceMilliseconds);
}

}  // namespace rota::wire
