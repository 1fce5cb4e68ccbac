// The command line of `rota run`: the job options, and those that only a step has.
#pragma once

#include <optional>

#include "client/job_options.h"

namespace rota::cli {

struct RunOptions {
  client::JobRequest job;
  bool label = false;
  bool unbuffered = false;
  bool quiet = false;
  bool kill_on_failure = false;
  bool exact = false;
  bool overlap = false;
  std::optional<Duration> immediate;  // How long to wait for an allocation.
  std::optional<JobRef> target;       // --jobid.
};

// Its table writes to `options`.
client::Command run_command(std::string_view name, RunOptions& options);

}  // namespace rota::cli
