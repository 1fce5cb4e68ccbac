// EventLoop: one thread's timers, signals and readable descriptors, on Asio. Asio's headers are
// slow to compile, so only this folder's sources include them.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "model/time.h"

namespace rota::wire {

using Task = std::function<void()>;

// Keeps a watch or a listener alive. Its callback never runs after the last copy is dropped, which
// may happen inside that callback. It must not outlive its loop, and neither must a Channel.
using Subscription = std::shared_ptr<void>;

class EventLoop {
 public:
  EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop();

  // Until stop().
  void run();
  void stop();
  // Runs `task` after the work that is ready now. The only call that other threads may make.
  void post(Task task);
  // Once, on the monotonic clock.
  [[nodiscard]] Subscription after(Duration delay, Task task);
  // Whenever `descriptor`, which the caller keeps open, is readable. It becomes non-blocking.
  [[nodiscard]] Subscription on_readable(int descriptor, Task task);
  // Likewise, whenever it can take more.
  [[nodiscard]] Subscription on_writable(int descriptor, Task task);
  [[nodiscard]] Subscription on_signals(const std::vector<int>& signals,
                                        std::function<void(int)> handler);

  struct Context;  // In wire/net/asio_context.h.
  Context& context() { return *context_; }

 private:
  std::unique_ptr<Context> context_;
};

}  // namespace rota::wire
