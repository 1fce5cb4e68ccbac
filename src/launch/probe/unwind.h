// The stack of another process's thread, by elfutils.
#pragma once

#include <sys/types.h>

#include "launch/wrapping/reports.h"

namespace rota::launch::probe {

struct Unwound {
  StackTrace trace;
  std::size_t handler_frames = 0;  // The innermost ones, which a signal handler has added.
  std::size_t library_frames = 0;  // Those below the call into MPI or PVM.
};

// `name` is a library's file name, without its folder.
bool passes_messages(std::string_view name);

// The caller traces `thread`, which is stopped.
Unwound unwind(pid_t process, pid_t thread);

}  // namespace rota::launch::probe
