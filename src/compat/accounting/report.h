// The table that all of Slurm's accounting commands print: fields chosen as NAME or NAME%WIDTH,
// either padded or between delimiters.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "client/option_parser.h"

namespace rota::compat::accounting {

// What becomes of a value that is longer than its column.
enum class Fit : std::uint8_t {
  Marked,  // It is cut, and ends in +.
  Cut,
  Whole,
};

struct Heading {
  std::string_view name;
  int width = 0;  // A negative one aligns to the left.
  Fit fit = Fit::Marked;
  std::string_view title;  // Empty is the name.
};

struct TableStyle {
  bool no_header = false;
  bool delimited = false;
  bool last_delimiter = false;
  std::string delimiter = "|";
};

// `own`, followed by --noheader, --parsable and --parsable2.
std::vector<client::Option> with_style_options(std::vector<client::Option> own, TableStyle& style);

class Columns {
 public:
  // A word is a field's name in any case, the start of one, or ALL. It may end in %WIDTH.
  static Result<Columns> choose(const std::vector<std::string>& words,
                                const std::vector<Heading>& known, const TableStyle& style);

  std::size_t size() const { return columns_.size(); }
  std::size_t field_of(std::size_t column) const { return columns_[column].field; }
  void print_header() const;
  // The last column's cell ends the line.
  void append(std::size_t column, std::string_view value, std::string& out) const;

 private:
  struct Column {
    std::size_t field = 0;  // In the known headings.
    Heading heading;
  };

  void append_as(Fit fit, std::size_t column, std::string_view value, std::string& out) const;

  std::vector<Column> columns_;
  TableStyle style_;
};

// The answer to --helpformat.
void print_field_names(const std::vector<Heading>& known, int width = 19);

template <typename Row>
struct Field {
  Heading heading;
  std::string (*text)(const Row&) = nullptr;  // Null for what Rota does not record: a blank.
  bool (*applies)(const Row&) = nullptr;      // Null is to every row.
};

template <typename Row>
std::vector<Heading> headings_of(const std::vector<Field<Row>>& fields) {
  std::vector<Heading> headings;
  headings.reserve(fields.size());
  for (const Field<Row>& field : fields) headings.push_back(field.heading);
  return headings;
}

template <typename Row>
class Report {
 public:
  static Result<Report> choose(const std::vector<std::string>& words,
                               std::vector<Field<Row>> fields, const TableStyle& style) {
    Result<Columns> columns = Columns::choose(words, headings_of(fields), style);
    if (!columns) return pass_on(columns);
    return Report{std::move(fields), std::move(*columns)};
  }

  void print_header() const { columns_.print_header(); }

  void append(const Row& row, std::string& out) const {
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      const Field<Row>& field = fields_[columns_.field_of(column)];
      const bool known = field.text != nullptr && (field.applies == nullptr || field.applies(row));
      columns_.append(column, known ? field.text(row) : "", out);
    }
  }

 private:
  Report(std::vector<Field<Row>> fields, Columns columns)
      : fields_(std::move(fields)), columns_(std::move(columns)) {}

  std::vector<Field<Row>> fields_;
  Columns columns_;
};

// Whether `word` is `name` or the start of it, in any case.
bool abbreviates(std::string_view word, std::string_view name);
// Between commas, without the empty ones.
std::vector<std::string> words_of(std::string_view list);

}  // namespace rota::compat::accounting
