// A file of node names, as -F takes one, or -w and -x where their value has a slash.
#pragma once

#include <string>
#include <vector>

#include "model/result.h"

namespace rota::client {

// The file has host lists, a line or a word each, and comments after a #. It must name a node.
Result<std::vector<std::string>> read_host_file(const std::string& path);

}  // namespace rota::client
