// Table: columns of text, each as wide as its widest cell.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace rota::cli {

// A listing of up to so many rows is printed whole or not at all.
inline constexpr std::size_t kRowsHeldBack = 10'000;

// How many characters UTF-8 text holds.
std::size_t text_width(std::string_view text);

class Table {
 public:
  enum class Align : std::uint8_t { Left, Right };
  static constexpr Align kRight = Align::Right;
  struct Column {
    std::string_view heading;
    Align align = Align::Left;
  };

  explicit Table(std::vector<Column> columns);
  // One cell for each column. Control characters are escaped.
  void add_row(std::initializer_list<std::string_view> cells);
  bool empty() const { return cells_.size() == columns_.size(); }
  // Prints and drops the rows so far, if they are many. A column may then widen further down.
  void print_if_long();
  void print() const;

 private:
  std::vector<Column> columns_;
  std::vector<std::string> cells_;  // Row by row, the headings first.
  std::vector<std::size_t> widths_;
};

}  // namespace rota::cli
