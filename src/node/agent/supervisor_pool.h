// SupervisorPool: finds a seat in the spool for each run, and a supervisor for the seat.
//
// Starting a supervisor costs more than a trivial job does. So one whose run has ended, and which
// has therefore no process left, waits a moment for the node's next run before it exits. The agent
// alone decides when that moment is over, by closing the line, so no run is ever handed to a
// supervisor that is leaving. A seat's files are removed once it has neither run nor supervisor.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "node/agent/spool.h"
#include "wire/net/channel.h"

namespace rota::node {

struct Seat {
  SeatFiles files;
  os::Descriptor record;
  wire::ChannelPtr line;  // To its supervisor, if it has one.
  bool taken = true;      // Its record is still needed.
  wire::Subscription timer;
};

class SupervisorPool {
 public:
  SupervisorPool(wire::EventLoop& loop, std::string program, const Spool& spool)
      : loop_(loop), program_(std::move(program)), spool_(spool) {}
  SupervisorPool(const SupervisorPool&) = delete;
  SupervisorPool& operator=(const SupervisorPool&) = delete;
  ~SupervisorPool();

  // These two give a seat that lasts until release(): a free or a new one, or an earlier agent's.
  Result<Seat*> take();
  Result<Seat*> adopt(const SeatFiles& files);
  // Starts a supervisor, unless the seat has one.
  Result<void> staff(Seat& seat);
  // Its run has ended.
  void rest(Seat& seat);
  // After rest(): its run may be forgotten.
  void release(Seat& seat);

 private:
  Result<Seat*> open_seat(const SeatFiles& files, int flags);
  void dismiss(Seat& seat);

  wire::EventLoop& loop_;
  std::string program_;
  const Spool& spool_;
  std::map<std::string, Seat> seats_;
  std::vector<Seat*> free_;  // Each has a supervisor that waits.
  std::uint64_t last_number_ = 0;
};

}  // namespace rota::node
