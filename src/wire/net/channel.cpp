#include "wire/net/channel.h"

#include <fcntl.h>

#include <asio/local/stream_protocol.hpp>

#include "wire/net/acceptor.h"
#include "wire/net/stream_channel.h"
#include "wire/unix_socket.h"

namespace rota::wire {
namespace {

struct UnixTransport {
  using Stream = asio::local::stream_protocol::socket;
  static constexpr bool kLinger = false;
  static std::string describe(const std::error_code& error) {
    return error == asio::error::eof ? "the other side closed the connection" : error.message();
  }
};

}  // namespace

ChannelPtr adopt_socket(EventLoop& loop, int descriptor) {
  ::fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  auto channel = std::make_shared<StreamChannel<UnixTransport>>(loop);
  std::error_code error;
  channel->stream().assign(asio::local::stream_protocol{}, descriptor, error);
  if (error) ::close(descriptor);  // The first read then reports the end.
  return channel;
}

Result<Subscription> listen_local(EventLoop& loop, const std::string& path,
                                  std::function<void(ChannelPtr, LocalPeer)> on_accept) {
  Result<Descriptor> listener = listen_unix(path);
  if (!listener) return pass_on(listener);
  return accept_connections(
      loop, std::move(*listener), [&loop, on_accept = std::move(on_accept)](Descriptor socket) {
        ucred peer{};
        socklen_t size = sizeof peer;
        if (::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return;
        on_accept(adopt_socket(loop, socket.release()), {peer.pid, peer.uid, peer.gid});
      });
}

}  // namespace rota::wire
