// PeerLink: many tunnels over one connection between two agents, so that a step does not pay for a
// TLS handshake with each of its nodes.
//
// Only the agent that dialled opens streams. A stream has no flow control of its own: the step
// protocol bounds what is in flight, and a stream that holds too much is closed.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "wire/net/channel.h"

namespace rota::node {

class PeerLink : public std::enable_shared_from_this<PeerLink> {
 public:
  struct Handlers {
    std::function<void(wire::ChannelPtr)> on_stream;  // Empty for the agent that dialled.
    std::function<void()> on_close;
  };

  explicit PeerLink(wire::EventLoop& loop) : loop_(loop) {}

  // Streams may be opened and written before this; their frames wait.
  void start(wire::ChannelPtr connection, Handlers handlers);
  // The caller sends on it before it opens another.
  wire::ChannelPtr open_stream();
  bool idle() const { return streams_.empty(); }
  // Ends every stream.
  void close();

 private:
  class Stream;
  using StreamId = std::uint64_t;

  std::shared_ptr<Stream> add_stream(StreamId id);
  void send(StreamId id, std::optional<std::string> frame);
  std::size_t unsent_bytes() const;
  void on_frame(std::string_view bytes);

  wire::EventLoop& loop_;
  wire::ChannelPtr connection_;
  Handlers handlers_;
  std::vector<std::string> early_;
  std::size_t early_bytes_ = 0;
  std::map<StreamId, std::shared_ptr<Stream>> streams_;
  StreamId last_stream_ = 0;
};

// The most that a tunnel may have waiting. A tunnel that passes it is closed, and its step resumes.
inline constexpr std::size_t kMostQueuedBytes = std::size_t{48} << 20U;

}  // namespace rota::node
