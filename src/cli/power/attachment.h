// Joins this process's input and output to a machine's serial console.
#pragma once

#include <optional>

#include "model/machine.h"
#include "model/power_settings.h"
#include "model/result.h"

namespace rota::cli::admin {

struct ConsoleWishes {
  char escape = 0x1d;  // Ctrl-].
  bool seize = false;
};

// Shares the session that `rota boot serve` keeps, or else opens one. Returns at the escape key, or
// once the input has ended and the console has been quiet for a second.
Result<void> attach_console(const Machine& machine, const PowerSettings& power,
                            ConsoleWishes wishes);

}  // namespace rota::cli::admin
