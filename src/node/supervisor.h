// The supervisor: one process for each run on each of its nodes. It needs neither daemon: it
// starts the script and the steps, enforces the time limit, kills what is left, writes the outcome
// to the spool and exits.
#pragma once

#include <string>

#include "model/result.h"

namespace rota::node {

// Expects the descriptors that node/supervisor_messages.h describes.
Result<void> supervise(const std::string& record_path);

}  // namespace rota::node
