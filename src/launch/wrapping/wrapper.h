// For the helpers that stand between a task and its program. A task's signals go to its whole
// process group, so a wrapper blocks them all, lets the program answer, and then ends as it did.
#pragma once

#include <string>
#include <vector>

#include "model/job.h"

namespace rota::launch {

void block_all_signals();
// With no signal blocked. If it cannot, says why and exits as a shell would.
[[noreturn]] void become_program(const std::vector<std::string>& command);
[[noreturn]] void exit_as(ExitStatus exit);

// Writes "rota: MESSAGE" to stderr, and returns 1.
int tell_failure(const Error& error);

}  // namespace rota::launch
