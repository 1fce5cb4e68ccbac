#include "os/unix_socket.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "os/files.h"

namespace rota::os {
namespace {

Descriptor new_socket() {
  return Descriptor{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
}

// Calls bind() or connect(). A long path is reached through a descriptor of its folder.
template <typename Call>
bool call_with_address(Call call, const Descriptor& socket, std::string path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  Descriptor folder;
  if (path.size() >= sizeof address.sun_path) {
    folder.reset(::open(parent_path(path).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (!folder) return false;
    path = compose("/proc/self/fd/{}/{}", folder.get(), path.substr(path.rfind('/') + 1));
  }
  if (path.size() >= sizeof address.sun_path) {
    errno = ENAMETOOLONG;
    return false;
  }
  path.copy(address.sun_path, path.size());
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

}  // namespace

Result<Descriptor> listen_privately(const std::string& path) {
  Descriptor socket = new_socket();
  // The file takes the socket's mode, so there is no moment at which others could connect.
  const auto bind = [&] { return call_with_address(::bind, socket, path); };
  const bool bound = socket && ::fchmod(socket.get(), 0600) == 0 &&
                     (bind() || (errno == EADDRINUSE && ::unlink(path.c_str()) == 0 && bind()));
  if (!bound || ::listen(socket.get(), SOMAXCONN) != 0) {
    return fail_errno("cannot listen at " + path);
  }
  return socket;
}

Result<Descriptor> connect_to(const std::string& path) {
  Descriptor socket = new_socket();
  if (socket && call_with_address(::connect, socket, path)) return socket;
  if (errno == ECONNREFUSED || errno == ENOENT) {
    return fail(ErrorKind::WrongState, "nothing listens at {}", path);
  }
  return fail_errno("cannot connect to " + path);
}

Descriptor accept_from(int listener) {
  return Descriptor{::accept4(listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)};
}

Result<std::pair<Descriptor, Descriptor>> make_socket_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail_errno("cannot make a pair of sockets");
  }
  return std::pair{Descriptor{ends[0]}, Descriptor{ends[1]}};
}

}  // namespace rota::os
