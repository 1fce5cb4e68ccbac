#include "compat/pbs_status/cells.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>

#include "cli/table.h"
#include "model/text.h"

namespace rota::compat::pbs_status {

std::string clock_text(Duration duration) {
  return compose("{}:{:02}", hours_and_minutes(duration), duration / std::chrono::seconds{1} % 60);
}

std::string hours_and_minutes(Duration duration) {
  const std::int64_t minutes = duration / std::chrono::minutes{1};
  return compose("{:02}:{:02}", minutes / 60, minutes % 60);
}

std::string date_text(Time time, const char* format) {
  const std::time_t seconds = epoch_seconds(time);
  std::tm fields{};
  std::array<char, 64> text{};
  if (::localtime_r(&seconds, &fields) == nullptr) return {};
  return {text.data(), std::strftime(text.data(), text.size(), format, &fields)};
}

std::int64_t epoch_seconds(Time time) {
  return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
}

std::string size_text(Mebibytes size, SizeUnit unit) {
  if (unit == SizeUnit::Megawords) return compose("{}mw", (size + 7) / 8);
  if (unit == SizeUnit::Fitting && size % 1024 != 0) return compose("{}mb", size);
  return compose("{}gb", (size + 1023) / 1024);
}

std::string short_size_text(Mebibytes size, std::int64_t most) {
  if (size == 0) return "0kb";
  std::string_view units = "mgtp";
  for (; (size > most || size % 1024 == 0) && units.size() > 1; units.remove_prefix(1))
    size = (size + 1023) / 1024;
  return compose("{}{}b", size, units[0]);
}

std::string kilobytes_text(Mebibytes size) { return compose("{}kb", size * 1024); }

std::string one_word(std::string_view text) {
  std::string word = text.empty() ? "--" : printable(text);
  std::replace(word.begin(), word.end(), ' ', '_');
  return word;
}

std::string cut_to(std::string_view text, std::size_t width, std::string_view mark) {
  if (cli::text_width(text) <= width) return std::string{text};
  std::size_t end = 0;
  for (std::size_t kept = 0; end < text.size(); ++end) {
    kept += cli::text_width(text.substr(end, 1));
    if (kept + mark.size() > width) break;
  }
  return compose("{}{}", text.substr(0, end), mark);
}

std::string row_of(std::initializer_list<Cell> cells) {
  std::string row;
  for (const Cell& cell : cells) {
    if (&cell != cells.begin()) row += ' ';
    const auto width = static_cast<std::size_t>(std::abs(cell.width));
    const std::size_t padding = width - std::min(width, cli::text_width(cell.text));
    if (cell.width > 0) row.append(padding, ' ');
    row += cell.text;
    if (cell.width < 0) row.append(padding, ' ');
  }
  return row;
}

}  // namespace rota::compat::pbs_status
