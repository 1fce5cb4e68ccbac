// PollSet: one turn of a light program's event loop. Each part of the program says what it waits
// for, and wait() calls back. Nothing is remembered between turns, so nothing can go stale; but
// what a callback refers to must live until wait() returns.
#pragma once

#include <poll.h>

#include <chrono>
#include <functional>
#include <optional>
#include <vector>

#include "os/descriptor.h"

namespace rota::os {

using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;

class PollSet {
 public:
  using Callback = std::function<void()>;

  // `events` are poll()'s. An error or a hang-up calls back too.
  void watch(int descriptor, int events, Callback callback);
  // Calls back, after the descriptors' callbacks, if `when` has come by the end of the wait.
  void at(Instant when, Callback callback);
  // Sleeps until something is due, calls back, and empties the set.
  void wait();

 private:
  struct Timer {
    Instant when;
    Callback callback;
  };

  int timeout() const;

  std::vector<pollfd> descriptors_;
  std::vector<Callback> callbacks_;
  std::vector<Timer> timers_;
};

// SignalReader: blocks some signals, and delivers them through a descriptor.
class SignalReader {
 public:
  struct Received {
    int signal = 0;
    std::optional<int> value;  // If it came from sigqueue().
  };

  static Result<SignalReader> open(const std::vector<int>& signals);
  int descriptor() const { return descriptor_.get(); }
  // Does not block.
  std::optional<Received> next();
  // Drops what has come, and lets `signal` act as usual from now on.
  void let_through(int signal);

 private:
  Descriptor descriptor_;
};

}  // namespace rota::os
