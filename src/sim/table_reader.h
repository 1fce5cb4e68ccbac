// TableReader: the rows of a delimited file under its header, by column name.
//
// It undoes quoting and leaves out what is no row of data: empty rows, comments, rules, totals and
// the header again where files were joined.
#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/cell_values.h"
#include "sim/line_reader.h"

namespace rota::sim {

// Names in lower case, with only their letters and digits: "Run_Time" is "runtime".
using ColumnNames = std::initializer_list<std::string_view>;

struct Column {
  std::size_t position = 0;
  NumberStyle style;
};

class Header {
 public:
  Header(std::string_view line, char separator);

  // The column with the earliest of `names`.
  std::optional<Column> find(ColumnNames names) const;
  // Likewise, but the name may end in the unit of the column's numbers: "runtime (min)".
  std::optional<Column> find_time(ColumnNames names) const;

  const std::vector<std::string>& headings() const { return headings_; }
  char separator() const { return separator_; }
  // sacct quotes nothing, so in its output a quote is just part of a job's name.
  bool allows_quotes() const { return allows_quotes_; }

 private:
  Column column_at(std::size_t position) const;

  char separator_;
  bool allows_quotes_;
  std::vector<std::string> headings_;  // As written.
  std::vector<std::string> names_;
};

class TableReader {
 public:
  // `lines` is at the header's line.
  TableReader(LineReader& lines, Header header) : lines_(lines), header_(std::move(header)) {}

  const Header& header() const { return header_; }
  // Separators that a row has too many are taken to be part of this column's text.
  void allow_separators_in(Column column) { free_text_ = column.position; }

  // Moves to each row in turn and calls `visit`, until that fails.
  Result<void> for_each_row(const std::function<Result<void>()>& visit);
  std::size_t line_number() const { return line_number_; }
  // Empty if there is no such column.
  std::string_view cell(const std::optional<Column>& column) const;

  // The cell, by one of the functions of sim/cell_values.h. A failure names the line and column.
  template <typename T>
  Result<T> read(Column column, Result<T> (*parse)(std::string_view, NumberStyle)) const {
    if (cell(column).empty()) return fail_in(column, "is empty; fill it in or remove the row");
    Result<T> value = parse(cell(column), column.style);
    if (!value) return fail_in(column, value.error().message);
    return value;
  }

  Failure fail_here(std::string_view message) const {
    return lines_.fail_at(line_number_, message);
  }
  Failure fail_in(Column column, std::string_view message) const;

 private:
  Result<void> read_cells();
  bool holds_data() const;
  Result<void> fit_to_header();

  LineReader& lines_;
  Header header_;
  std::optional<std::size_t> free_text_;
  std::vector<std::string> cells_;
  std::size_t line_number_ = lines_.line_number();  // Where the row starts.
};

}  // namespace rota::sim
