// The topics about names and networks.
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <set>

#include "check/probe/host.h"
#include "check/probe/sockets.h"
#include "check/probe/topics.h"
#include "model/text.h"

namespace rota::check::probe {
namespace {

using AddressList = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

AddressList look_up(const std::string& host, const char* port, int flags) {
  const addrinfo hints{.ai_flags = flags, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (::getaddrinfo(host.c_str(), port, &hints, &found) != 0) found = nullptr;
  return {found, ::freeaddrinfo};
}

}  // namespace

void limit_waits(int socket, Duration patience) {
  const timeval wait{.tv_sec = patience.count() / 1000, .tv_usec = patience.count() % 1000 * 1000};
  const int on = 1;
  ::setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &wait, sizeof wait);
  ::setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &wait, sizeof wait);
  ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

Result<os::Descriptor> connect_to(const std::string& address, const std::string& port,
                                  Duration patience) {
  const AddressList peer = look_up(address, port.c_str(), 0);
  if (!peer) return fail("{} is not an address", address);
  os::Descriptor socket{::socket(peer->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  if (!socket) return fail_errno("socket");
  limit_waits(socket.get(), patience);
  if (::connect(socket.get(), peer->ai_addr, peer->ai_addrlen) == 0) return socket;
  if (errno == ECONNREFUSED) return fail(ErrorKind::Denied, "{} refuses the connection", address);
  if (errno == EINPROGRESS) return fail(ErrorKind::Unavailable, "{} does not answer", address);
  return fail(ErrorKind::Unavailable, "{}", fail_errno(address).value().message);
}

Result<Facts> addresses(const Question& question) {
  Facts facts;
  for (const std::string& name : question.words) {
    std::set<std::string> found;
    const AddressList list = look_up(name, nullptr, 0);
    for (const addrinfo* one = list.get(); one != nullptr; one = one->ai_next) {
      std::array<char, NI_MAXHOST> text{};
      ::getnameinfo(one->ai_addr, one->ai_addrlen, text.data(), text.size(), nullptr, 0,
                    NI_NUMERICHOST);
      // systemd adds these to a host's own name, and no other host could use them.
      if (!std::string_view{text.data()}.starts_with("fe80:")) found.emplace(text.data());
    }
    if (!found.empty()) facts[name] = join({found.begin(), found.end()}, " ");
  }
  return facts;
}

Result<Facts> neighbours(const Question& question) {
  const Words& ring = question.words;
  const Facts own = own_addresses();
  const auto here = std::ranges::find_if(ring, [&own](auto& one) { return own.contains(one); });
  Facts facts;
  if (here == ring.end() || question.more.size() != ring.size()) return facts;
  for (std::size_t step = 1; step <= 2 && step < ring.size(); ++step) {
    const std::size_t next = (static_cast<std::size_t>(here - ring.begin()) + step) % ring.size();
    const auto link = connect_to(ring[next], question.more[next], std::chrono::seconds{5});
    facts[ring[next]] = link || link.error().kind == ErrorKind::Denied ? "" : link.error().message;
  }
  return facts;
}

}  // namespace rota::check::probe
