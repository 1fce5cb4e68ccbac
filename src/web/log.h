// The server's log is its stderr. No secret, query or body may go there.
#pragma once

#include <unistd.h>

#include "model/text.h"
#include "model/time_text.h"
#include "os/descriptor.h"

namespace rota::web {

inline void log_line(std::string_view text) {
  const Time now = std::chrono::floor<std::chrono::seconds>(wall_clock());
  // A log that cannot be written must not stop the server.
  static_cast<void>(
      os::write_all(STDERR_FILENO, compose("{} {}\n", format_rfc3339(now), printable(text))));
}

}  // namespace rota::web
