#include "cli/csv.h"

#include <utility>

#include "model/compose.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::cli {

CsvRow& CsvRow::add(std::string_view cell) {
  if (std::exchange(begun_, true)) line_ += ',';
  line_ += cell;
  return *this;
}

CsvRow& CsvRow::text(std::string_view value) {
  if (value.empty()) return add("");
  const std::string shown = printable(value);
  const std::string_view start = trim(shown).substr(0, 1);
  std::string cell = start.find_first_of("=+-@") == 0 ? "\"'" : "\"";
  for (const char letter : shown) cell.append(letter == '"' ? 2 : 1, letter);
  return add(cell + '"');
}

CsvRow& CsvRow::integer(std::optional<std::int64_t> value) {
  return add(value ? std::to_string(*value) : "");
}

CsvRow& CsvRow::decimal(std::optional<double> value, int places) {
  return add(value ? compose("{:.{}f}", *value, places) : "");
}

CsvRow& CsvRow::seconds(std::optional<Duration> value) {
  return value ? decimal(std::chrono::duration<double>{*value}.count(), 3) : add("");
}

CsvRow& CsvRow::time(std::optional<Time> value) { return add(value ? format_rfc3339(*value) : ""); }

}  // namespace rota::cli
