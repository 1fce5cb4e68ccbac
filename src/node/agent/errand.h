// Errand: work that may block or hang, done outside the agent under a time-out.
//
// The agent forks a minder, which forks the worker. The minder is a subreaper: when the worker
// ends, the time is up or the agent dies, it kills all that the worker started. It answers at the
// time-out even if they will not die, as in a dead mount, and stays until they have.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/job.h"
#include "os/descriptor.h"
#include "wire/net/event_loop.h"

namespace rota::node {

struct ErrandResult {
  std::optional<Error> error;  // What the work returned, or why it could not begin.
  bool timed_out = false;
  ExitStatus exit;
  std::string output;  // The first 64 KiB of stdout and stderr.
  ROTA_FIELDS(error, timed_out, exit, output)
};

class Errand {
 public:
  // Runs in the worker, with a copy of the agent's memory and none of its descriptors.
  using Work = std::function<Result<void>()>;
  using OnResult = std::function<void(ErrandResult)>;

  // `on_result` is called once, from the loop, and may destroy the errand.
  Errand(wire::EventLoop& loop, const Work& work, Duration timeout, OnResult on_result);
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;
  // Work that is under way is killed.
  ~Errand();

  // Whether some of its processes would not die, and still exist.
  bool stuck() const;

 private:
  Result<void> begin(const Work& work, Duration timeout);
  void read();
  void deliver(ErrandResult result);

  OnResult on_result_;  // Empty once called.
  os::Descriptor line_;
  std::string received_;
  wire::Subscription watch_;
  wire::Subscription timer_;
};

// For Work: replaces the worker with a program, in the folder /. It has `variables` (NAME=VALUE)
// and a standard PATH for its whole environment.
Result<void> become_program(const std::vector<std::string>& command,
                            std::vector<std::string> variables);

}  // namespace rota::node
