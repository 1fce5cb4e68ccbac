#include "launch/session/node_display.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "launch/session/x11_protocol.h"
#include "os/files.h"
#include "os/unix_socket.h"

namespace rota::launch {
namespace {

// Above those that sshd hands out first.
constexpr std::uint32_t kFirstDisplay = 50;
constexpr std::uint32_t kLastDisplay = 999;

template <typename Address>
os::Descriptor listen_on_loopback(int family, const Address& address) {
  os::Descriptor socket{::socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
  // NOLINTNEXTLINE(*-reinterpret-cast): the socket calls ask for it.
  const auto* place = reinterpret_cast<const sockaddr*>(&address);
  if (socket && ::bind(socket.get(), place, sizeof address) == 0 &&
      ::listen(socket.get(), SOMAXCONN) == 0) {
    return socket;
  }
  return {};
}

}  // namespace

NodeDisplay::~NodeDisplay() {
  if (in_spool_) ::unlink(authority_.c_str());
}

// On both loopback addresses, or whoever took the other one would be sent the cookie.
bool NodeDisplay::listen_as(std::uint32_t number) {
  const std::uint16_t port = htons(kFirstX11Port + number);
  os::Descriptor old = listen_on_loopback(
      AF_INET,
      sockaddr_in{.sin_family = AF_INET, .sin_port = port, .sin_addr = {htonl(INADDR_LOOPBACK)}});
  if (!old) return false;
  os::Descriptor modern = listen_on_loopback(
      AF_INET6,
      sockaddr_in6{.sin6_family = AF_INET6, .sin6_port = port, .sin6_addr = in6addr_loopback});
  if (!modern && errno == EADDRINUSE) return false;
  listeners_.push_back(std::move(old));
  if (modern) listeners_.push_back(std::move(modern));
  number_ = number;
  return true;
}

Result<void> NodeDisplay::open(const JobSite& site, const Start& order) {
  cookie_ = order.x11_cookie;
  // Only a personal cluster has no scratch, and its spool is the user's.
  in_spool_ = site.scratch.empty();
  authority_ =
      compose("{}.Xauthority-{}", in_spool_ ? site.node_file : site.scratch + '/', order.layout.id);
  for (std::uint32_t number = kFirstDisplay; number <= kLastDisplay; ++number) {
    if (listen_as(number)) return {};
  }
  return fail_errno(compose("cannot open an X11 display on {}", site.node_name()));
}

Environment NodeDisplay::variables() const {
  return {compose("DISPLAY=localhost:{}.0", number_), "XAUTHORITY=" + authority_};
}

// Each task writes the same bytes, so none may empty the file first.
Result<void> NodeDisplay::write_authority() const {
  const Result<os::Descriptor> file = os::open_file(authority_, O_WRONLY | O_CREAT, 0600);
  if (!file) return pass_on(file);
  return os::write_all(file->get(), authority_file(number_, cookie_));
}

void NodeDisplay::watch(os::PollSet& events, bool congested) {
  relay_.watch(events, congested);
  if (relay_.full()) return;
  for (const os::Descriptor& listener : listeners_) {
    events.watch(listener.get(), POLLIN, [this, from = listener.get()] {
      if (os::Descriptor socket = os::accept_from(from))
        relay_.add(connections_++, std::move(socket));
    });
  }
}

void NodeDisplay::close() {
  listeners_.clear();
  relay_.close_all();
}

}  // namespace rota::launch
