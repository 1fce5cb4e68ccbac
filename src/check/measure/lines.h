#pragma once

#include <unistd.h>

#include <optional>
#include <string>

namespace rota::check::measure {

// Without its end. Empty at the end of the input. Reads no further, so it keeps no state.
inline std::optional<std::string> read_line(int descriptor) {
  std::string line;
  char letter = 0;
  while (::read(descriptor, &letter, 1) == 1) {
    if (letter == '\n') return line;
    line.push_back(letter);
  }
  return std::nullopt;
}

}  // namespace rota::check::measure
