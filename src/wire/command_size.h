// What a command counts for against kMostCommandBytes and kMostTurnBytes.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace rota::wire {

inline std::size_t command_bytes(const std::vector<std::string>& words) {
  std::size_t bytes = 0;
  for (const std::string& word : words) bytes += word.size() + 1;
  return bytes;
}

}  // namespace rota::wire
