// A daemon as a process: where its log goes, its pid file, and detaching from the terminal.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "client/installed.h"
#include "model/result.h"

namespace rota::cli {

struct Daemon {
  std::string_view name;   // "controller", "agent" or "boot".
  bool installed = false;  // It then holds its file in /run/rota, so that only one runs.
  client::Installation installation;
  bool detach = false;
  std::function<Result<void>()> prepare;  // Once it has the pid file.
  std::function<Result<void>()> serve;
  std::function<bool()> is_serving;  // Asked from another process, after `prepare`.
};

// In the foreground it returns when the daemon ends, and the log goes to stderr. Detached, it
// returns once the daemon serves or has failed, and the log goes to /var/log/rota.
Result<void> run_daemon(const Daemon& daemon);

}  // namespace rota::cli
