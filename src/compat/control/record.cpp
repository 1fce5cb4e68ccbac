#include "compat/control/record.h"

#include "cli/output.h"
#include "model/text.h"

namespace rota::compat::control {

void Record::print(bool one_line) const {
  std::string text;
  for (const std::string& line : lines_) {
    if (!text.empty()) text += one_line ? " " : "\n   ";
    text += printable(line);
  }
  cli::print_line(one_line ? text : text + '\n');
}

}  // namespace rota::compat::control
