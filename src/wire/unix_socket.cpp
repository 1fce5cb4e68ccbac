#include "wire/unix_socket.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cerrno>
#include <cstdio>

namespace rota::wire {
namespace {

using SocketCall = int (*)(int, const sockaddr*, socklen_t);

// bind or connect. A path that is too long is reached through a descriptor of its folder.
bool call_with_path(SocketCall call, int socket, const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string name = path;
  Descriptor folder;
  if (const std::size_t slash = path.rfind('/');
      path.size() >= sizeof address.sun_path && slash != std::string::npos) {
    folder = Descriptor{::open(path.substr(0, slash + 1).c_str(), O_PATH | O_CLOEXEC)};
    if (!folder) return false;
    name = compose("/proc/self/fd/{}{}", folder.get(), path.substr(slash));
  }
  if (name.empty() || name.size() >= sizeof address.sun_path) {
    errno = name.empty() ? ENOENT : ENAMETOOLONG;
    return false;
  }
  name.copy(address.sun_path, name.size());
  while (call(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

ErrorKind kind_of_connect_error(int number) {
  if (number == ENOENT || number == ENOTDIR) return ErrorKind::NotFound;
  if (number == EACCES || number == EPERM) return ErrorKind::Denied;
  return ErrorKind::Unavailable;
}

}  // namespace

Result<Descriptor> connect_unix(const std::string& path) {
  Descriptor socket{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  if (socket && call_with_path(::connect, socket.get(), path)) return socket;
  const ErrorKind kind = kind_of_connect_error(errno);
  Failure failure = fail_errno("cannot connect to " + path);
  failure.value().kind = kind;
  return failure;
}

Result<Descriptor> listen_unix(const std::string& path) {
  struct stat status {};
  if (::lstat(path.c_str(), &status) == 0 && !S_ISSOCK(status.st_mode)) {
    return fail("cannot listen at {}: a file that is not a socket is there; move it away", path);
  }
  constexpr mode_t kAnyone = 0666;
  const std::string fresh = path + ".new";
  ::unlink(fresh.c_str());
  Descriptor socket{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
  if (!socket || !call_with_path(::bind, socket.get(), fresh) ||
      ::chmod(fresh.c_str(), kAnyone) != 0 || ::listen(socket.get(), SOMAXCONN) != 0 ||
      std::rename(fresh.c_str(), path.c_str()) != 0) {
    return fail_errno("cannot listen at " + path);
  }
  return socket;
}

}  // namespace rota::wire
