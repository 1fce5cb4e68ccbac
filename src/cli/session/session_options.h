// What sets an interactive step, or a login, apart from the tasks of `rota run`.
#pragma once

#include "client/option_parser.h"
#include "launch/step_messages.h"

namespace rota::cli {

class Console;

struct SessionOptions {
  enum class Wish : std::uint8_t { No, IfPossible, Yes };

  Wish terminal = Wish::No;  // It is possible if the input is a terminal.
  Wish x11 = Wish::No;       // It is possible if DISPLAY leads to a server.
  // One process that stands for the whole job, as its script does, and holds no CPUs.
  bool login = false;
  bool in_jobs_folder = false;  // For a login to a job that exists.
  bool needs_ccm = false;
};

// --pty and --x11.
void add_session_options(std::vector<client::Option>& table, SessionOptions& options);

Result<void> prepare_console(const SessionOptions& options, Console& console);

// Narrows a grant to the login's one process: on the first node, unless `placed` by name.
Result<void> place_login(const SessionOptions& options, bool placed, launch::Granted& granted,
                         JobSpec& spec);

}  // namespace rota::cli
