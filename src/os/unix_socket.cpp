#include "os/unix_socket.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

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

// One byte, with room for descriptors.
struct Packet {
  static constexpr std::size_t kMostDescriptors = 8;
  Packet() = default;
  Packet(const Packet&) = delete;
  Packet& operator=(const Packet&) = delete;

  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kMostDescriptors * sizeof(int))> control{};
  msghdr header{.msg_iov = &data,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = control.size()};
};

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

Result<void> send_descriptors(int line, const std::vector<int>& descriptors) {
  ROTA_ASSERT(descriptors.size() <= Packet::kMostDescriptors);
  const std::size_t size = descriptors.size() * sizeof(int);
  Packet packet;
  cmsghdr* rights = CMSG_FIRSTHDR(&packet.header);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(size);
  std::memcpy(CMSG_DATA(rights), descriptors.data(), size);
  packet.header.msg_controllen = CMSG_SPACE(size);
  if (::sendmsg(line, &packet.header, MSG_NOSIGNAL | MSG_DONTWAIT) < 0) {
    return fail_errno("cannot pass descriptors on");
  }
  return {};
}

std::vector<Descriptor> receive_descriptors(int line) {
  Packet packet;
  ssize_t count = 0;
  do {
    count = ::recvmsg(line, &packet.header, MSG_CMSG_CLOEXEC);
  } while (count < 0 && errno == EINTR);
  const cmsghdr* rights = count > 0 ? CMSG_FIRSTHDR(&packet.header) : nullptr;
  if (rights == nullptr || rights->cmsg_type != SCM_RIGHTS) return {};
  std::vector<int> numbers((rights->cmsg_len - CMSG_LEN(0)) / sizeof(int));
  std::memcpy(numbers.data(), CMSG_DATA(rights), numbers.size() * sizeof(int));
  return {numbers.begin(), numbers.end()};
}

}  // namespace rota::os
