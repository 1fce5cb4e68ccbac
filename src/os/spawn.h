// Starting other programs, and waiting for them.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "model/job.h"
#include "model/result.h"

namespace rota::os {

// The program starts with default signal dispositions, an empty mask, and only `descriptors` open.
struct Command {
  std::string program;                                  // Looked up in PATH if it has no slash.
  std::vector<std::string> arguments;                   // With argv[0].
  std::optional<std::vector<std::string>> environment;  // Empty is the caller's.
  std::vector<int> descriptors = {0, 1, 2};             // They become 0, 1, ...; -1 is /dev/null.
  bool new_session = false;
};

// Costs the same however large the caller is.
Result<pid_t> spawn(const Command& command);

// Reaps a child. Empty if it still runs after `patience`.
std::optional<ExitStatus> wait_for(pid_t child, Duration patience);
// From what waitpid() gives.
ExitStatus exit_status(int wait_status);

// For exec: pointers into `words`, and a null.
std::vector<char*> c_strings(const std::vector<std::string>& words);
// NAME=VALUE.
std::vector<std::string> own_environment();

}  // namespace rota::os
