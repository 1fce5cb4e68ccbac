// Allocator: gives the system back the memory of jobs that have ended. An idle process would
// keep it.
#pragma once

#include <cstddef>

#include "wire/net/event_loop.h"

namespace rota::controller {

class Allocator {
 public:
  explicit Allocator(wire::EventLoop& loop) : loop_(loop) {}

  // After each batch. It takes a while, so it waits until many jobs have gone, and for a lull.
  void on_stored(std::size_t ended_jobs);
  static void give_back();

 private:
  void look_later();

  wire::EventLoop& loop_;
  std::size_t ended_jobs_ = 0;
  std::size_t seen_ = 0;  // Of those, at the last look.
  wire::Subscription timer_;
};

}  // namespace rota::controller
