// LineBuffer: holds back the unfinished last line of a task's output, so that the lines of
// different tasks do not mix. It changes no byte and holds at most kLongestLine.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/time.h"

namespace rota::launch {

class LineBuffer {
 public:
  static constexpr std::size_t kLongestLine = std::size_t{1} << 20U;

  // Returns what may go out now.
  std::string add(std::string_view bytes);
  bool holding() const { return !held_.empty(); }
  // How long to wait for the rest of the held line.
  Duration patience() const;
  std::string take_rest();

 private:
  std::string held_;
  std::uint64_t total_ = 0;
};

}  // namespace rota::launch
