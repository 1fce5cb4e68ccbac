// SupervisorPool: finds a supervisor for each run.
//
// Starting a supervisor costs more than a trivial job does. So one whose run has ended, and which
// has therefore no process left, waits a moment for the node's next run before it exits. The agent
// alone decides when that moment is over, by closing the line, so no run is ever handed to a
// supervisor that is leaving.
#pragma once

#include <list>
#include <string>
#include <vector>

#include "os/descriptor.h"
#include "wire/net/event_loop.h"

namespace rota::node {

class SupervisorPool {
 public:
  SupervisorPool(wire::EventLoop& loop, std::string program, std::string spool_path)
      : loop_(loop), program_(std::move(program)), spool_path_(std::move(spool_path)) {}

  // `parcel` is as in node/supervisor_messages.h. Returns the line to the supervisor that has it.
  Result<os::Descriptor> hand_over(const std::vector<int>& parcel);
  // For a supervisor that has written its run's outcome.
  void take_back(os::Descriptor line);

 private:
  struct Idle {
    os::Descriptor line;
    wire::Subscription timer;
  };

  wire::EventLoop& loop_;
  std::string program_;
  std::string spool_path_;
  std::list<Idle> idle_;
};

}  // namespace rota::node
