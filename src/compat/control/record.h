// Record: what `scontrol show` prints of one thing, as lines of Key=Value words.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/compose.h"

namespace rota::compat::control {

class Record {
 public:
  template <typename... Arguments>
  void add(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
    lines_.push_back(compose_erased(format, fmt::make_format_args(arguments...)));
  }
  // Control characters are escaped. Unless it is `one_line`, an empty line follows.
  void print(bool one_line) const;

 private:
  std::vector<std::string> lines_;
};

// Slurm's word for a text that is not set.
inline std::string or_null(std::string_view text) {
  return std::string{text.empty() ? "(null)" : text};
}

}  // namespace rota::compat::control
