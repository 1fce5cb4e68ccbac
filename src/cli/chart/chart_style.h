// What the terminal can show of a chart.
#pragma once

#include <string>
#include <string_view>

namespace rota::cli {

struct ChartStyle {
  std::size_t width = 100;
  std::size_t lines = 24;  // For the nodes.
  bool unicode = false;
  bool colour = false;

  std::string_view sign(std::string_view rich, std::string_view ascii) const {
    return unicode ? rich : ascii;
  }
  // `code` is the inside of an SGR sequence; an empty one leaves the text plain.
  std::string painted(std::string_view text, std::string_view code) const;
  // Anybody's text, made harmless and cut to so many columns.
  std::string fitted(std::string_view text, std::size_t columns) const;
};

// From stdout, $COLUMNS, $LINES, $NO_COLOR, $TERM and the locale's variables.
ChartStyle style_of_output();

}  // namespace rota::cli
