// Starting another machine's command on the cluster, with streams like those it has there: a
// terminal for a terminal, and a pipe for anything else.
#pragma once

#include <sys/types.h>

#include "cli/remote/messages.h"
#include "os/descriptor.h"

namespace rota::cli::remote {

// The keeper's ends, none of which blocks. One that the command lacks is closed.
struct KeptCommand {
  pid_t pid = -1;  // It leads a session.
  os::Descriptor input;
  os::Descriptor output;
  os::Descriptor errors;
  os::Descriptor terminal;
  Outlet terminal_outlet = Outlet::Output;
  std::string warning;

  void resize(launch::WindowSize window) const;
};

// Only for the commands that client::reach_of() gives to the server.
Result<KeptCommand> start_kept_command(Begin begin);

}  // namespace rota::cli::remote
