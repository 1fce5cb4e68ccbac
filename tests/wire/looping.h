// Runs an event loop from a test, and records what a channel delivers.
#pragma once

#include <doctest/doctest.h>

#include <optional>
#include <string>
#include <vector>

#include "wire/net/channel.h"

namespace rota::test {

inline void run_for(wire::EventLoop& loop, Duration time) {
  const wire::Subscription timer = loop.after(time, [&loop] { loop.stop(); });
  loop.run();
}

template <typename Condition>
void run_until(wire::EventLoop& loop, Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes{1};
  while (!condition()) {
    REQUIRE(std::chrono::steady_clock::now() < deadline);
    run_for(loop, Duration{1});
  }
}

using Frames = std::vector<std::string>;

struct Recorder {
  void attach(wire::ChannelPtr fresh) {
    channel = std::move(fresh);
    channel->start({[this](std::string_view frame) { frames.emplace_back(frame); },
                    [this](const std::string& reason) { closed = reason; }, [this] { ++drains; }});
  }

  wire::ChannelPtr channel;
  Frames frames;
  std::string closed;  // The reason; empty while it is open.
  int drains = 0;
};

}  // namespace rota::test
