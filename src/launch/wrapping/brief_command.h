// Running another package's tool for its output.
#pragma once

#include <string>
#include <vector>

#include "model/fields.h"
#include "model/time.h"

namespace rota::launch {

struct Ran {
  std::int32_t status = 0;
  std::string output;
  std::string errors;
  ROTA_FIELDS(status, output, errors)
};

// Does not wait for what the command leaves running. One that outlasts `patience` is killed.
Ran run_briefly(const std::vector<std::string>& command, std::string_view input = {},
                Duration patience = std::chrono::minutes{1});
// As execvp() would find it, from here. Empty if there is none.
std::string find_tool(const std::string& name);

}  // namespace rota::launch
