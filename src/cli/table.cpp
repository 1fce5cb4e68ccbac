#include "cli/table.h"

#include <algorithm>

#include "cli/output.h"
#include "model/text.h"

namespace rota::cli {

std::size_t text_width(std::string_view text) {
  const auto starts_character = [](char byte) { return (byte & 0xC0) != 0x80; };
  return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), starts_character));
}

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)) {
  for (const Column& column : columns_) {
    cells_.emplace_back(column.heading);
    widths_.push_back(text_width(column.heading));
  }
}

void Table::add_row(std::initializer_list<std::string_view> cells) {
  ROTA_ASSERT(cells.size() == columns_.size());
  auto width = widths_.begin();
  for (const std::string_view cell : cells) {
    *width = std::max(*width, text_width(cells_.emplace_back(printable(cell))));
    ++width;
  }
}

void Table::print_if_long() {
  if (cells_.size() <= (kRowsHeldBack + 1) * columns_.size()) return;
  print();
  cells_.clear();
}

void Table::print() const {
  const std::size_t count = columns_.size();
  std::string line;
  for (std::size_t row = 0; row < cells_.size(); row += count) {
    line.clear();
    for (std::size_t column = 0; column < count; ++column) {
      const std::string& cell = cells_[row + column];
      const std::size_t padding = widths_[column] - text_width(cell);
      const bool right = columns_[column].align == Align::Right;
      line.append(right ? padding : 0, ' ').append(cell).append(right ? 2 : padding + 2, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    print_line(line);
  }
}

}  // namespace rota::cli
