// CsvRow: one line of CSV (RFC 4180, with LF line ends) that is safe to open in a spreadsheet.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/time.h"

namespace rota::cli {

// What is not known is an empty cell.
class CsvRow {
 public:
  // Always quoted, with control characters escaped. An apostrophe goes before what a spreadsheet
  // would take for a formula.
  CsvRow& text(std::string_view value);
  CsvRow& integer(std::optional<std::int64_t> value);
  CsvRow& decimal(std::optional<double> value, int places);
  CsvRow& seconds(std::optional<Duration> value);
  CsvRow& time(std::optional<Time> value);
  const std::string& line() const { return line_; }

 private:
  CsvRow& add(std::string_view cell);

  std::string line_;
  bool begun_ = false;
};

}  // namespace rota::cli
