// Listings: answers requests for lists of jobs, one small part at a time, so that scheduling and
// commits go on in between.
//
// Nothing is kept between the parts of a listing. The client asks for each with the position that
// the last one gave, so a slow reader costs nothing and a restart does not disturb it.
//
// Ended jobs are read on a thread and a connection of their own, and then merged with what is in
// memory. Jobs that end during the read stay in memory until the merge, so none falls in between.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "controller/reading_thread.h"
#include "controller/state.h"

namespace rota::controller {

class Listings {
 public:
  // `wake` asks the server for a turn.
  Listings(wire::EventLoop& loop, State& state, wire::Task wake);
  Listings(const Listings&) = delete;
  Listings& operator=(const Listings&) = delete;
  ~Listings();

  // The answer comes later.
  Result<void> add(const Origin& origin, wire::ListRequest request);
  void on_hangup(const std::shared_ptr<Session>& session, std::uint64_t call);
  // Takes stored jobs out of memory if they have ended: now, or after the read in hand.
  void let_go(const std::vector<Job>& stored);

 private:
  struct Order;
  using OrderPtr = std::shared_ptr<Order>;

  void serve_soon();
  void serve();
  void finish(const OrderPtr& order);
  void answer(const OrderPtr& order);

  wire::EventLoop& loop_;
  State& state_;
  wire::Task wake_;
  std::deque<OrderPtr> orders_;
  bool serving_ = false;
  bool reading_ = false;
  std::vector<JobId> kept_;
  std::shared_ptr<int> alive_ = std::make_shared<int>();  // A posted task may outlive this.
  ReadingThread thread_;
};

}  // namespace rota::controller
