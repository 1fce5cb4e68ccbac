// The supervisor: a process that has one run on one node at a time. It needs neither daemon: it
// starts the script and the steps, enforces the time limit, kills what is left, and writes the
// outcome to the spool.
#pragma once

#include "node/run_record.h"

namespace rota::node {

// Takes runs from kLineDescriptor until the agent closes it, or SIGTERM has stopped one.
Result<void> supervise(const SeatFiles& seat);

}  // namespace rota::node
