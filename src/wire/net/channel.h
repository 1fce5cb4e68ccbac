// Channel: a connection that carries frames without blocking, for the daemons.
//
// A frame is a four-byte big-endian length and that many bytes, at most kMaxMessageBytes. Frames
// sent in one turn of the loop leave in one write. Every descriptor is close-on-exec.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "model/result.h"
#include "wire/net/event_loop.h"

namespace rota::wire {

class Channel {
 public:
  struct Handlers {
    std::function<void(std::string_view frame)> on_frame;
    std::function<void(const std::string& reason)> on_close;  // Once; not after close().
    Task on_drained;  // Optional: everything sent has been written.
    // Optional, before each wait for input: the memory that half a frame takes, or 0. A channel
    // that has this handler keeps no spare buffer, so an owner can bound what its peer costs.
    std::function<void(std::size_t bytes)> on_partial;
  };

  virtual ~Channel() = default;
  // Starts reading. A later call, also from inside a handler, replaces the handlers.
  virtual void start(Handlers handlers) = 0;
  virtual void send(std::string_view frame) = 0;
  virtual std::size_t unsent_bytes() const = 0;
  // For back-pressure: while paused, no frame is delivered or read.
  virtual void pause(bool paused) = 0;
  // Drops the handlers, writes what was sent (for a bounded time), and closes. A started channel
  // lives until this or on_close.
  virtual void close() = 0;
  // Like close(), but need not write anything more.
  virtual void abort() { close(); }
};

using ChannelPtr = std::shared_ptr<Channel>;

// Takes over a connected Unix stream socket.
ChannelPtr adopt_socket(EventLoop& loop, int descriptor);

// From SO_PEERCRED.
struct LocalPeer {
  int pid = 0;
  std::uint32_t uid = 0;
  std::uint32_t gid = 0;
};

// Replaces a socket file that is left at `path`, which may be longer than sockaddr_un allows.
Result<Subscription> listen_local(EventLoop& loop, const std::string& path,
                                  std::function<void(ChannelPtr, LocalPeer)> on_accept);

}  // namespace rota::wire
