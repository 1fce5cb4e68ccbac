#include "controller/store_thread.h"

#include <utility>

namespace rota::controller {

StoreThread::StoreThread(wire::EventLoop& loop, store::Store& store)
    : loop_(loop), store_(store), thread_([this] { serve(); }) {}

StoreThread::~StoreThread() {
  {
    const std::lock_guard lock{mutex_};
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void StoreThread::run(Work work, wire::Task done) {
  {
    const std::lock_guard lock{mutex_};
    work_ = std::move(work);
    done_ = std::move(done);
  }
  changed_.notify_one();
}

void StoreThread::serve() {
  for (;;) {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return work_ || stopping_; });
    if (!work_) return;
    const Work work = std::exchange(work_, nullptr);
    wire::Task done = std::exchange(done_, nullptr);
    lock.unlock();
    work(store_);
    loop_.post(std::move(done));
  }
}

}  // namespace rota::controller
