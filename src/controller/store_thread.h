// StoreThread: runs one piece of store work at a time off the event loop, so that events go on
// gathering into the next batch while this one is synced.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "store/store.h"
#include "wire/net/event_loop.h"

namespace rota::controller {

class StoreThread {
 public:
  using Work = std::function<void(store::Store&)>;

  StoreThread(wire::EventLoop& loop, store::Store& store);
  StoreThread(const StoreThread&) = delete;
  StoreThread& operator=(const StoreThread&) = delete;
  // Finishes the work in hand.
  ~StoreThread();

  // Runs `work` on the thread and then `done` on the loop. Not again before `done` has run.
  void run(Work work, wire::Task done);

 private:
  void serve();

  wire::EventLoop& loop_;
  store::Store& store_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Work work_;
  wire::Task done_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace rota::controller
