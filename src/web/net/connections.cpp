#include "web/net/connections.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cerrno>
#include <system_error>

#include "web/access/origins.h"
#include "wire/net/tcp_socket.h"

namespace rota::web {
namespace {

// Loopback has no such limit, since a proxy and everybody's ssh tunnels come from there.
constexpr std::size_t kMostFromOneAddress = 128;
// Otherwise the kernel would keep megabytes for each peer that has stopped reading.
constexpr int kMostUnsentBytes = 64 << 10;

}  // namespace

bool Connections::make_room(const std::string& address, std::size_t most) {
  std::size_t count = 0;
  Served* slowest = nullptr;
  auto longest = Peer::Clock::time_point::max();
  for (Served& served : served_) {
    if (served.dismissed || (!address.empty() && served.peer.address() != address)) continue;
    ++count;
    if (const auto since = served.peer.waiting_since(); since && *since < longest) {
      longest = *since;
      slowest = &served;
    }
  }
  if (count < most) return true;
  if (slowest == nullptr) return false;
  slowest->dismissed = true;
  slowest->peer.cut();
  return true;
}

void Connections::accept_from(int listener) {
  tidy();
  wire::Descriptor socket{::accept4(listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)};
  if (!socket) {
    // Out of descriptors, the listener stays readable.
    if (errno == EMFILE || errno == ENFILE) std::this_thread::sleep_for(Duration{50});
    return;
  }
  std::string address = wire::remote_host(socket.get());
  if (address.empty() || (!is_loopback(address) && !make_room(address, kMostFromOneAddress)) ||
      !make_room("", most_)) {
    return;
  }
  wire::tune_connection(socket.get());
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &kMostUnsentBytes, sizeof(int));
  Served& served = served_.emplace_back(std::move(socket), std::move(address));
  try {
    served.thread = std::thread{[this, &served, tls = tls_] {
      if (!tls || served.peer.shake_hands(tls)) serve_peer(served.peer, responder_, stopping_);
      if (!stopping_) served.peer.finish();
      served.ended = true;
    }};
  } catch (const std::system_error&) {
    served_.pop_back();  // There are no more threads to be had.
  }
}

void Connections::tidy() {
  served_.remove_if([](Served& served) {
    if (!served.ended) return false;
    served.thread.join();
    return true;
  });
}

void Connections::stop() {
  stopping_ = true;
  for (Served& served : served_) served.peer.cut_if_idle();
}

void Connections::cut_all() {
  for (Served& served : served_) served.peer.cut();
}

bool Connections::wait_for_all(Duration patience) {
  const auto deadline = Peer::Clock::now() + patience;
  for (tidy(); !served_.empty() && Peer::Clock::now() < deadline; tidy())
    std::this_thread::sleep_for(Duration{10});
  return served_.empty();
}

}  // namespace rota::web
