// The Asio side of EventLoop. Only this folder's sources include it.
#pragma once

#include <asio/io_context.hpp>
#include <unordered_set>

#include "wire/net/channel.h"
#include "wire/net/event_loop.h"

namespace rota::wire {

struct EventLoop::Context {
  asio::io_context io{1};
  std::unordered_set<ChannelPtr> started_channels;
};

// Asio's pending operations share `watch`, so it outlives the subscription, which only cancels it.
template <typename Watch>
Subscription subscription_to(std::shared_ptr<Watch> watch) {
  Watch* const pointer = watch.get();
  return {pointer, [kept = std::move(watch)](Watch* /*same*/) { kept->cancel(); }};
}

}  // namespace rota::wire
