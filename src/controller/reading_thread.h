// ReadingThread: a thread with a read-only connection of its own to the store. Neither exists
// until it is opened, since many controllers never need them.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "controller/store_thread.h"

namespace rota::controller {

class ReadingThread {
 public:
  // Does nothing if it is open.
  Result<void> open(wire::EventLoop& loop, const std::string& path) {
    if (store_) return {};
    return store::Store::open_reader(path).map(
        [&](store::Store opened) { thread_.emplace(loop, store_.emplace(std::move(opened))); });
  }

  // As StoreThread's. It must be open.
  void run(StoreThread::Work work, wire::Task done) {
    thread_->run(std::move(work), std::move(done));
  }

 private:
  std::optional<store::Store> store_;
  std::optional<StoreThread> thread_;
};

}  // namespace rota::controller
