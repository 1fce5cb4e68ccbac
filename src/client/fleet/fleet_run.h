// FleetRun: what the two ways of reaching hosts share while they run one command side by side.
#pragma once

#include <atomic>
#include <mutex>

#include "client/fleet/fleet.h"

namespace rota::client {

class FleetRun {
 public:
  explicit FleetRun(const FleetCommand& command) : command_(command) {}

  const FleetCommand& command() const { return command_; }
  // A failure stops the run, since a command must not take part of its input for the whole.
  InputPart input(std::uint64_t at, std::size_t most);
  // Counts output that is kept. Past the limit for all hosts, that stops the run.
  void count_output(std::size_t bytes);
  // Why what still runs must be killed, if it must.
  std::optional<Error> stopped();
  Error timed_out() const;

 private:
  const FleetCommand& command_;
  std::mutex mutex_;
  std::optional<Error> failure_;
  std::size_t output_bytes_ = 0;
};

}  // namespace rota::client
