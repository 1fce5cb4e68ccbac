// Keeps one machine's console: holds its session, writes its log, and shares it through a socket.
// Whoever connects gets what the machine prints from then on, and may type.
#pragma once

#include <stop_token>

#include "provision/power/bmc_link.h"
#include "provision/power/console_log.h"

namespace rota::provision {

struct KeptConsole {
  ConsoleFiles files;
  std::int64_t most_bytes = 0;
  BmcAccess access;
  bool operator==(const KeptConsole&) const = default;
};

// Until `stop`. A session that is lost or refused is tried again, at growing intervals.
void keep_console(const std::stop_token& stop, const KeptConsole& console);

}  // namespace rota::provision
