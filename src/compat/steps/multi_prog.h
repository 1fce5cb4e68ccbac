// The file of srun --multi-prog: a line for each program, after the ranks that run it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/result.h"

namespace rota::compat {

class MultiProg {
 public:
  static constexpr std::size_t kMaxBytes = 60'000;  // As in Slurm.

  static Result<MultiProg> parse(std::string_view text);

  // One more than the highest rank named. 0 if there is only `*`.
  std::uint32_t task_count() const;
  // Each of so many tasks has one line, and no line names another.
  Result<void> check(std::uint32_t tasks) const;
  // With %t and %o filled in. Empty if no line has the rank.
  std::vector<std::string> command_of(std::uint32_t rank) const;

 private:
  struct Range {
    std::uint32_t first = 0;
    std::uint32_t last = 0;
  };
  struct Line {
    std::vector<Range> ranks;  // Empty is `*`: all that no earlier line has.
    std::string command;

    std::optional<std::uint32_t> offset_of(std::uint32_t rank) const;
  };

  static Result<Line> parse_line(std::string_view text);

  std::vector<Line> lines_;
};

}  // namespace rota::compat
