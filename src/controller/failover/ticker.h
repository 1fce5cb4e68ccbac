// Ticker: runs a task on a thread of its own, at once and then after each pause.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "model/time.h"

namespace rota::controller::failover {

class Ticker {
 public:
  Ticker(Duration pause, std::function<void()> task)
      : thread_([pause, task = std::move(task)](const std::stop_token& stop) {
          std::mutex mutex;
          std::condition_variable_any sleep;
          std::unique_lock lock{mutex};
          while (!stop.stop_requested()) {
            task();
            sleep.wait_for(lock, stop, pause, [] { return false; });
          }
        }) {}

 private:
  std::jthread thread_;
};

}  // namespace rota::controller::failover
