// The programs that srun and salloc run on their own host: prologs, epilogs and commands.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "model/job.h"

namespace rota::compat {

// With no signal blocked. A program that is not on PATH may be in the working folder. It returns
// only on failure, with errno set.
Error replace_process(const std::vector<std::string>& command);
// A child that keeps every inherited descriptor, and exits with what `body` returns.
Result<pid_t> fork_to(const std::function<int()>& body);
ExitStatus await_child(pid_t child);

}  // namespace rota::compat
