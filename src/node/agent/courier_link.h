// CourierLink: an agent's hold on one courier (node/courier.h). It passes frames between that and
// the stream to the other host, unread. Dropping it hangs up on both, and the courier then exits.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "wire/net/channel.h"

namespace rota::node {

class CourierLink {
 public:
  using Clock = std::chrono::steady_clock;

  explicit CourierLink(wire::EventLoop& loop) : loop_(loop) {}
  CourierLink(const CourierLink&) = delete;
  CourierLink& operator=(const CourierLink&) = delete;
  ~CourierLink() { hang_up(); }

  // Returns the agent's end of kAgentDescriptor, not yet started.
  Result<wire::ChannelPtr> spawn(std::vector<std::string> arguments);
  // For a sender: the stream is opened at its first frame.
  void dial(std::function<wire::ChannelPtr()> open_stream);
  // For a receiver. `on_end` may drop this.
  void answer(wire::ChannelPtr stream, std::string_view first_frame, wire::Task on_end);

  // When the other host was last heard.
  Clock::time_point heard() const { return heard_; }

 private:
  void listen_to_stream();
  void end_when_silent();
  void hang_up();
  void end();

  wire::EventLoop& loop_;
  wire::ChannelPtr courier_;
  wire::ChannelPtr stream_;
  std::function<wire::ChannelPtr()> open_stream_;
  wire::Task on_end_;
  Clock::time_point heard_;
  wire::Subscription silence_;
};

}  // namespace rota::node
