// Errand: work that may block or hang, done outside the agent under a time-out.
//
// The agent forks a minder, which forks the worker. The minder is a subreaper: when the worker
// ends, the time is up or the agent dies, it kills all that the worker started. It answers at the
// time-out even if they will not die, as in a dead mount, and stays until they have.
#pragma once

#include <array>
#include <functional>
#include <optional>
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
  // The worker's stdin, stdout and stderr, for work that is an admin's own. Its result then has no
  // output, and if it ends by itself, what it started lives on.
  using Streams = std::array<int, 3>;

  // `on_result` is called once, from the loop, and may destroy the errand.
  Errand(wire::EventLoop& loop, const Work& work, Duration timeout, OnResult on_result,
         const std::optional<Streams>& streams = {});
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;
  // Work that is under way is killed.
  ~Errand();

  // Whether some of its processes would not die, and still exist.
  bool stuck() const;

 private:
  Result<void> begin(const Work& work, Duration timeout, const std::optional<Streams>& streams);
  void read();
  void deliver(ErrandResult result);

  OnResult on_result_;  // Empty once called.
  os::Descriptor line_;
  std::string received_;
  wire::Subscription watch_;
  wire::Subscription timer_;
};

// For Work: replaces the worker with a program, in the folder /. It has `variables` (NAME=VALUE)
// for its whole environment, with a standard PATH unless they hold one.
Result<void> become_program(const std::vector<std::string>& command,
                            std::vector<std::string> variables);

}  // namespace rota::node
