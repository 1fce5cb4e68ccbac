// salloc's command line: the job options, less those about a step's input and output.
#pragma once

#include "cli/run_options.h"

namespace rota::compat {

struct SallocOptions {
  cli::RunOptions run;
  bool bell = false;
  bool x11 = false;
  int kill_signal = 0;
};

// Its table writes to `options`.
client::Command salloc_command(SallocOptions& options);

}  // namespace rota::compat
