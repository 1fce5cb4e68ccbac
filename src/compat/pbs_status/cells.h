// Values as PBS prints them, and the rows of its tables.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "model/resources.h"
#include "model/time.h"

namespace rota::compat::pbs_status {

// "36:00:00".
std::string clock_text(Duration duration);
// "36:00".
std::string hours_and_minutes(Duration duration);
// As strftime() gives it, in local time.
std::string date_text(Time time, const char* format = "%a %b %e %H:%M:%S %Y");
std::int64_t epoch_seconds(Time time);

enum class SizeUnit : std::uint8_t { Fitting, Gigabytes, Megawords };
// "4gb", "1500mb". Only the fitting unit is exact; the others round up.
std::string size_text(Mebibytes size, SizeUnit unit = SizeUnit::Fitting);
// Rounded up to a unit in which it is at most `most`.
std::string short_size_text(Mebibytes size, std::int64_t most);
// "4096kb".
std::string kilobytes_text(Mebibytes size);

// Printable and without blanks, since programs split a row into words.
std::string one_word(std::string_view text);
// At most `width` characters, of which `mark` is the last if any were dropped.
std::string cut_to(std::string_view text, std::size_t width, std::string_view mark = "");

struct Cell {
  std::string_view text;
  int width = 0;  // Negative aligns left. A longer text is not cut.
};
// With a space between the cells, and no line end.
std::string row_of(std::initializer_list<Cell> cells);

}  // namespace rota::compat::pbs_status
