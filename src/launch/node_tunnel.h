// NodeTunnel: a client's way to one supervisor, opened again whenever an agent drops it.
//
// It never closes a working connection while it lives, because the agent takes that to mean that
// the client is gone.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "launch/step_messages.h"
#include "os/poll_set.h"
#include "wire/frame_socket.h"
#include "wire/local_messages.h"

namespace rota::launch {

// An agent that stops or dies leaves its socket file, so only `rota down` makes this fail.
Result<void> check_cluster_is_up(const std::string& agent_socket);

class NodeTunnel {
 public:
  struct Handlers {
    std::function<void()> on_open;  // Each time.
    std::function<void(StepFrame&)> on_frame;
    std::function<void(const Error&)> on_failure;  // Once; nothing follows.
  };

  // If `launched`, the run is known to exist, and the tunnel waits for the node to hear of it.
  NodeTunnel(std::string agent_socket, wire::TunnelCall call, bool launched, Handlers handlers)
      : agent_socket_(std::move(agent_socket)),
        call_(std::move(call)),
        awaiting_launch_(launched),
        handlers_(std::move(handlers)) {}

  bool is_open() const { return open_; }
  // Only while open.
  void send(std::string_view frame);
  // Call this before each wait, after any send.
  void watch(os::PollSet& events);

 private:
  void connect();
  void receive();
  Result<void> take(std::string_view bytes);
  void retry(const Error& cause);

  std::string agent_socket_;
  wire::TunnelCall call_;
  bool awaiting_launch_;
  Handlers handlers_;
  std::optional<wire::FrameSocket> socket_;
  bool open_ = false;
  bool failed_ = false;
  os::Instant outage_since_ = os::Clock::now();
  os::Instant retry_at_;
  Duration pause_{};
};

}  // namespace rota::launch
