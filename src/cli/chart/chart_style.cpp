#include "cli/chart/chart_style.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "cli/table.h"
#include "model/compose.h"
#include "model/text.h"
#include "os/environment.h"

namespace rota::cli {
namespace {

bool locale_is_utf8() {
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const std::string locale = lower_case(os::own_variable(name));
    if (!locale.empty())
      return locale.find("utf-8") != std::string::npos || locale.find("utf8") != std::string::npos;
  }
  return false;
}

std::size_t extent_of(const char* variable, std::size_t measured, std::size_t usual) {
  return parse_unsigned(os::own_variable(variable)).value_or(measured > 0 ? measured : usual);
}

}  // namespace

std::string ChartStyle::painted(std::string_view text, std::string_view code) const {
  return colour && !code.empty() ? compose("\x1b[{}m{}\x1b[0m", code, text) : std::string{text};
}

std::string ChartStyle::fitted(std::string_view text, std::size_t columns) const {
  const std::string harmless = printable(text);
  const bool cut = text_width(harmless) > columns;
  std::string shown;
  std::size_t used = cut ? 1 : 0;
  for (const char byte : harmless) {
    const bool starts_character = (byte & 0xC0) != 0x80;
    if (starts_character && used++ >= columns) break;
    if (unicode || (byte & 0x80) == 0) {
      shown += byte;
    } else if (starts_character) {
      shown += '?';
    }
  }
  return cut ? shown.append(sign("…", "~")) : shown;
}

ChartStyle style_of_output() {
  winsize window{};
  const bool terminal = ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0;
  return {.width = std::clamp<std::size_t>(extent_of("COLUMNS", window.ws_col, 100), 40, 400),
          .lines = std::clamp<std::size_t>(extent_of("LINES", window.ws_row, 48) / 2, 16, 200),
          .unicode = locale_is_utf8(),
          .colour = terminal && os::own_variable("NO_COLOR").empty() &&
                    os::own_variable("TERM") != "dumb"};
}

}  // namespace rota::cli
