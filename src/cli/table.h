// Table: columns of text, each as wide as its widest cell.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace rota::cli {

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
  void clear();
  bool empty() const { return cells_.size() == columns_.size(); }
  void print() const;

 private:
  std::vector<Column> columns_;
  std::vector<std::string> cells_;  // Row by row, the headings first.
};

}  // namespace rota::cli
