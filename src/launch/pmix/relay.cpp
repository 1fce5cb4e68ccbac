#include "launch/pmix/relay.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace rota::launch::mpi {
namespace {

constexpr std::size_t kLongestGreeting = 4096;
constexpr std::ptrdiff_t kMostStrangers = 1024;

void send_at_once(int socket) {
  const int on = 1;
  ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

os::Descriptor connect_locally(std::uint16_t port) {
  os::Descriptor socket{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    return {};
  send_at_once(socket.get());
  return socket;
}

// Whether the socket is still of use.
bool write_some(int socket, std::string& unsent) {
  if (socket < 0 || unsent.empty()) return true;
  const ssize_t count = ::send(socket, unsent.data(), unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count > 0) unsent.erase(0, static_cast<std::size_t>(count));
  return count >= 0 || errno == EAGAIN;
}

}  // namespace

void Relay::accept() {
  os::Descriptor socket{::accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)};
  if (!socket) return;
  send_at_once(socket.get());
  const auto is_stranger = [](const Link& link) { return !link.known && !link.closed; };
  if (std::count_if(links_.begin(), links_.end(), is_stranger) >= kMostStrangers)
    std::find_if(links_.begin(), links_.end(), is_stranger)->closed = true;
  links_.push_back({.caller = {std::move(socket)}});
}

void Relay::introduce(Link& link) {
  const std::string& greeting = link.server.unsent;
  link.known = greeting.find(secret_) != std::string::npos;
  if (!link.known) {
    link.closed = greeting.size() > kLongestGreeting;
  } else if (const std::optional<std::uint16_t> port = server_port_()) {
    link.server.socket = connect_locally(*port);
  }
}

void Relay::read(Link& link, const End& from, End& to) {
  std::array<char, std::size_t{64} << 10U> block;  // NOLINT(*-member-init): recv() fills it.
  const ssize_t count = ::recv(from.socket.get(), block.data(), block.size(), MSG_DONTWAIT);
  if (count <= 0) {
    if (count == 0 || errno != EAGAIN) link.closed = true;
    return;
  }
  to.unsent.append(block.data(), static_cast<std::size_t>(count));
  if (!link.known) introduce(link);
}

// An end is read only when what it said before has gone on, so its hanging up loses nothing.
void Relay::watch_end(os::PollSet& events, Link& link, End& end, End& other) {
  const bool may_read = other.unsent.empty() || !link.known;
  const int wanted = (may_read ? POLLIN : 0) | (end.unsent.empty() ? 0 : POLLOUT);
  if (!end.socket || wanted == 0) return;
  events.watch(end.socket.get(), wanted, [this, &link, &end, &other, may_read] {
    if (may_read) read(link, end, other);
  });
}

void Relay::watch(os::PollSet& events) {
  links_.remove_if([](Link& link) {
    return link.closed || !write_some(link.caller.socket.get(), link.caller.unsent) ||
           !write_some(link.server.socket.get(), link.server.unsent);
  });
  events.watch(listener_, POLLIN, [this] { accept(); });
  for (Link& link : links_) {
    watch_end(events, link, link.caller, link.server);
    watch_end(events, link, link.server, link.caller);
  }
}

}  // namespace rota::launch::mpi
