// Link: one connection between an agent and the controller. Like TCP it keeps the order; it delays
// and repeats messages, and loses all that are under way when it breaks.
#pragma once

#include <array>
#include <functional>
#include <memory>

#include "sim/faults/world.h"

namespace rota::sim {

class Link : public std::enable_shared_from_this<Link> {
 public:
  enum class Toward : std::uint8_t { Controller, Node };

  explicit Link(World& world) : world_(world) {}

  void send(Toward end, const std::function<void()>& deliver, bool may_repeat = true) {
    using namespace std::chrono_literals;
    const bool late = world_.stormy && world_.one_in(20);
    Time& arrival = last_arrival_.at(static_cast<std::size_t>(end));
    arrival = std::max(arrival, world_.now() + world_.up_to(late ? 10s : Duration{5}));
    const int copies = may_repeat && world_.stormy && world_.one_in(10) ? 2 : 1;
    for (int copy = 0; copy < copies; ++copy) {
      world_.at(arrival, [self = shared_from_this(), deliver] {
        if (!self->broken) deliver();
      });
    }
  }

  bool broken = false;

 private:
  World& world_;
  std::array<Time, 2> last_arrival_{};
};

using LinkPtr = std::shared_ptr<Link>;

}  // namespace rota::sim
