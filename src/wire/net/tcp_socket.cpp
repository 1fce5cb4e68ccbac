#include "wire/net/tcp_socket.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <climits>
#include <memory>

#include "model/text.h"
#include "wire/net/tls.h"

namespace rota::wire {
namespace {

constexpr int kProbeSeconds = 5;
constexpr int kProbes = 3;
constexpr int kSilenceMilliseconds = 5000;

void set_option(int socket, int level, int option, int value) {
  ::setsockopt(socket, level, option, &value, sizeof value);
}

std::uint16_t port_of(int socket) {
  sockaddr_in6 name{};  // An IPv4 name is shorter, with its port in the same place.
  socklen_t size = sizeof name;
  ::getsockname(socket, reinterpret_cast<sockaddr*>(&name), &size);
  return ntohs(name.sin6_port);
}

using Resolved = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

Result<Resolved> resolve(const Address& address) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const int status =
      ::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &first);
  if (status != 0) return fail("{}", ::gai_strerror(status));
  return Resolved{first, ::freeaddrinfo};
}

std::string numeric_host(const sockaddr* name) {
  std::array<char, NI_MAXHOST> host{};
  const socklen_t size = name->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
  if (::getnameinfo(name, size, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST) != 0) {
    return "";
  }
  constexpr std::string_view kMapped = "::ffff:";
  const std::string text = host.data();
  return text.starts_with(kMapped) && text.find('.') != std::string::npos
             ? text.substr(kMapped.size())
             : text;
}

std::string host_at(int socket, int (*get_name)(int, sockaddr*, socklen_t*)) {
  sockaddr_in6 name{};
  socklen_t size = sizeof name;
  auto* const generic = reinterpret_cast<sockaddr*>(&name);
  return get_name(socket, generic, &size) == 0 ? numeric_host(generic) : "";
}

std::string own_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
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
  const Result<Resolved> found = resolve(address);
  if (!found) return fail("{}: {}", what, found.error().message);
  for (const addrinfo* entry = found->get(); entry != nullptr; entry = entry->ai_next) {
    Descriptor socket{::socket(entry->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
    if (!socket && errno == EAFNOSUPPORT && address.host == "::") {
      return listen_tcp({"0.0.0.0", address.port});
    }
    if (!socket) continue;
    set_option(socket.get(), SOL_SOCKET, SO_REUSEADDR, 1);
    if (entry->ai_family == AF_INET6) set_option(socket.get(), IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (::bind(socket.get(), entry->ai_addr, entry->ai_addrlen) == 0 &&
        ::listen(socket.get(), SOMAXCONN) == 0) {
      const std::uint16_t port = port_of(socket.get());
      return TcpListener{std::move(socket), {address.host, port}};
    }
  }
  return fail_errno(what);
}

Result<Descriptor> connect_tcp(const Address& address, Duration patience) {
  const std::string what = "cannot connect to " + format_address(address);
  const Result<Resolved> found = resolve(address);
  if (!found) return fail(ErrorKind::Unavailable, "{}: {}", what, found.error().message);
  const timeval limit{patience.count() / 1000, patience.count() % 1000 * 1000};
  for (const addrinfo* entry = found->get(); entry != nullptr; entry = entry->ai_next) {
    Descriptor socket{::socket(entry->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    if (!socket) continue;
    ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    ::setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    if (::connect(socket.get(), entry->ai_addr, entry->ai_addrlen) == 0) return socket;
  }
  if (errno == EINPROGRESS) errno = ETIMEDOUT;
  return fail(ErrorKind::Unavailable, "{}", fail_errno(what).value().message);
}

std::string local_host(int socket) { return host_at(socket, ::getsockname); }
std::string remote_host(int socket) { return host_at(socket, ::getpeername); }

bool others_can_dial(const std::string& numeric_host) {
  return !numeric_host.empty() && !numeric_host.starts_with("127.") && numeric_host != "::1" &&
         !numeric_host.starts_with("fe80:");
}

std::vector<std::string> dialable_hosts() {
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) return {};
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner{first, ::freeifaddrs};
  std::vector<std::string> hosts;
  for (const ifaddrs* at = first; at != nullptr; at = at->ifa_next) {
    if (at->ifa_addr == nullptr || (at->ifa_flags & IFF_RUNNING) == 0) continue;
    if (std::string host = numeric_host(at->ifa_addr); others_can_dial(host)) {
      hosts.push_back(std::move(host));
    }
  }
  return hosts;
}

std::string guess_public_host() {
  std::string name = own_name();
  const Result<Resolved> found = resolve({name, 0});
  for (const addrinfo* at = found ? found->get() : nullptr; at != nullptr; at = at->ai_next) {
    if (others_can_dial(numeric_host(at->ai_addr))) return name;
  }
  const std::vector<std::string> hosts = dialable_hosts();
  return hosts.empty() ? "localhost" : hosts.front();
}

std::string reachable_address(const std::string& address, const std::string& local_host) {
  const Result<Address> parsed = parse_address(address);
  if (!parsed || (parsed->host != "::" && parsed->host != "0.0.0.0")) return address;
  const bool served = parsed->host == "::" || local_host.find(':') == std::string::npos;
  return format_address(
      {served && others_can_dial(local_host) ? local_host : own_name(), parsed->port});
}

void tune_connection(int socket) {
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, kProbeSeconds);
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, kProbeSeconds);
  set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, kProbes);
}

void limit_unacknowledged_time(int socket) {
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, 2);
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, 1);
  set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, kSilenceMilliseconds);
}

}  // namespace rota::wire
