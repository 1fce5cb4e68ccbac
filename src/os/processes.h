// What /proc says about other processes. Any of them may be gone by the time the answer is used.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string_view>
#include <vector>

#include "model/time.h"

namespace rota::os {

struct ProcessStatus {
  pid_t parent = 0;
  bool dead = false;    // A zombie, with no thread left running.
  Duration user_cpu{};  // With that of the children that it has reaped.
  Duration system_cpu{};
};

// From the text of /proc/PID/stat.
std::optional<ProcessStatus> parse_process_status(std::string_view stat);
std::optional<ProcessStatus> process_status(pid_t process);

std::vector<pid_t> all_processes();
// Costs by the size of the family, not of the machine, unless the kernel lacks the children files.
std::vector<pid_t> children_of(pid_t process);
// `roots` and their descendants, each once, parents first.
std::vector<pid_t> with_descendants(const std::vector<pid_t>& roots);

// Lets this process open as many files as it may.
void raise_open_file_limit();

}  // namespace rota::os
