// SlowReads: answers the calls that read much of the store, on a thread and a connection of their
// own. They take turns, a piece each, so that a long report does not hold up a short one.
#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "controller/reading_thread.h"
#include "controller/state.h"

namespace rota::controller {

class SlowReads {
 public:
  static constexpr std::size_t kMostPerUser = 8;

  struct Reader {
    // On the thread, until it returns true or fails. It must own what it uses.
    std::function<Result<bool>(store::Database&)> piece;
    // Then on the loop.
    std::function<Answer()> answer;
  };

  // `wake` asks the server for a turn.
  SlowReads(wire::EventLoop& loop, State& state, wire::Task wake);
  SlowReads(const SlowReads&) = delete;
  SlowReads& operator=(const SlowReads&) = delete;
  ~SlowReads();

  // The first piece sees every change that has been made so far. The answer comes later.
  Answer add(const Origin& origin, Reader reader);
  void on_hangup(const std::shared_ptr<Session>& session, std::uint64_t call);

 private:
  struct Errand;
  using ErrandPtr = std::shared_ptr<Errand>;

  void serve();
  void after_piece(const ErrandPtr& errand);

  wire::EventLoop& loop_;
  State& state_;
  wire::Task wake_;
  std::deque<ErrandPtr> errands_;
  bool serving_ = false;
  std::shared_ptr<int> alive_ = std::make_shared<int>();  // A posted task may outlive this.
  ReadingThread thread_;
};

}  // namespace rota::controller
