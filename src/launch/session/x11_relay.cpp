#include "launch/session/x11_relay.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

namespace rota::launch {

void X11Relay::add(std::uint32_t id, os::Descriptor socket) {
  const int on = 1;
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  os::set_nonblocking(socket.get());
  connections_[id].socket = std::move(socket);
}

void X11Relay::close(std::uint32_t id, Connection& connection) {
  if (connection.socket && !connection.other_end_closed) send_({id, ""});
  connection.socket.reset();
}

void X11Relay::close_all() {
  for (auto& [id, connection] : connections_) close(id, connection);
}

void X11Relay::take(const Forwarded& part) {
  const auto found = connections_.find(part.connection);
  if (found == connections_.end() || !found->second.socket) return;
  Connection& connection = found->second;
  if (part.bytes.empty()) connection.other_end_closed = true;
  connection.backlog += part.bytes;
  if (connection.backlog.size() - connection.written > kLongestBacklog)
    return close(part.connection, connection);
  write(part.connection, connection);
}

void X11Relay::write(std::uint32_t id, Connection& connection) {
  while (connection.socket && connection.written < connection.backlog.size()) {
    const ssize_t count = ::send(connection.socket.get(), &connection.backlog[connection.written],
                                 connection.backlog.size() - connection.written, MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN) return close(id, connection);
    if (count < 0) break;
    connection.written += static_cast<std::size_t>(count);
  }
  if (2 * connection.written >= connection.backlog.size())
    connection.backlog.erase(0, std::exchange(connection.written, 0));
  if (connection.other_end_closed && connection.backlog.empty()) close(id, connection);
}

void X11Relay::read(std::uint32_t id, Connection& connection) {
  if (!connection.socket) return;
  std::string bytes(std::size_t{64} << 10U, '\0');
  const ssize_t count = ::read(connection.socket.get(), bytes.data(), bytes.size());
  if (count < 0 && errno == EAGAIN) return;
  if (count <= 0) return close(id, connection);
  bytes.resize(static_cast<std::size_t>(count));
  send_({id, std::move(bytes)});
}

void X11Relay::watch(os::PollSet& events, bool congested) {
  std::erase_if(connections_, [](const auto& entry) { return !entry.second.socket; });
  for (auto& entry : connections_) {
    const int socket = entry.second.socket.get();
    if (!congested)
      events.watch(socket, POLLIN, [this, &entry] { read(entry.first, entry.second); });
    if (!entry.second.backlog.empty())
      events.watch(socket, POLLOUT, [this, &entry] { write(entry.first, entry.second); });
  }
}

}  // namespace rota::launch
