// Child: a program in a session of its own, whose stdout and stderr are kept together.
#pragma once

#include <sys/types.h>

#include "check/probe/question.h"
#include "os/descriptor.h"

namespace rota::check::probe {

struct ChildOutcome {
  int status = 0;  // As a shell reports it; 124 if it was stopped at the deadline.
  std::string output;
};

class Child {
 public:
  static Result<Child> start(const Words& command, const Words& environment, Duration patience);
  // Waits for it, and ends whatever it leaves behind.
  ChildOutcome finish();

 private:
  pid_t id_ = 0;
  os::Descriptor output_;
  std::chrono::steady_clock::time_point deadline_;
};

}  // namespace rota::check::probe
