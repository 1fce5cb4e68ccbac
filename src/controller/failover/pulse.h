// Pulse: tells every agent each second that this controller still runs, and who the other heads
// are. A paused process keeps its connections open, so only silence can give it away.
#pragma once

#include "controller/state.h"

namespace rota::controller::failover {

class Pulse {
 public:
  // Does nothing without a Duty. `wake` asks the server for a turn.
  Pulse(wire::EventLoop& loop, State& state, wire::Task wake);

 private:
  void beat();

  wire::EventLoop& loop_;
  State& state_;
  wire::Task wake_;
  wire::Subscription timer_;
};

}  // namespace rota::controller::failover
