#include "sim/table_reader.h"

#include <algorithm>

#include "model/text.h"
#include "model/time_text.h"

namespace rota::sim {
namespace {

constexpr std::string_view kNoBreakSpace = "\u00a0";

std::string column_name(std::string_view heading) {
  std::string name = lower_case(heading);
  std::erase_if(name, [](char letter) { return !is_letter(letter) && !is_digit(letter); });
  return name;
}

// Adds a line to `cells`, going on in the last of them. Returns whether it ends inside quotes.
bool split_line(std::string_view line, char separator, bool allows_quotes, bool quoted,
                std::vector<std::string>& cells) {
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char letter = line[i];
    if (quoted && line.substr(i).starts_with("\"\"")) {
      cells.back() += line[i++];
    } else if (letter == '"' && allows_quotes && (quoted || trim(cells.back()).empty())) {
      quoted = !quoted;
    } else if (letter == separator && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += letter;
    }
  }
  return quoted;
}

void trim_cells(std::vector<std::string>& cells) {
  for (std::string& cell : cells) {
    std::string_view text = trim(cell);
    while (text.starts_with(kNoBreakSpace)) text = trim(text.substr(kNoBreakSpace.size()));
    while (text.ends_with(kNoBreakSpace)) {
      text = trim(text.substr(0, text.size() - kNoBreakSpace.size()));
    }
    if (text.size() != cell.size()) cell = std::string{text};
  }
}

// How many cells there are up to the last that holds something.
std::size_t filled_width(const std::vector<std::string>& cells) {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

}  // namespace

Header::Header(std::string_view line, char separator)
    : separator_(separator),
      allows_quotes_(separator != '|' || line.find('"') != std::string_view::npos),
      headings_(1) {
  split_line(line, separator, allows_quotes_, false, headings_);
  trim_cells(headings_);
  for (const std::string& heading : headings_) names_.push_back(column_name(heading));
}

Column Header::column_at(std::size_t position) const {
  // Spreadsheets use semicolons where the comma is the decimal mark.
  return {.position = position, .style = {.points_may_group = separator_ == ';'}};
}

std::optional<Column> Header::find(ColumnNames names) const {
  for (const std::string_view name : names) {
    const auto found = std::find(names_.begin(), names_.end(), name);
    if (found != names_.end()) return column_at(static_cast<std::size_t>(found - names_.begin()));
  }
  return std::nullopt;
}

std::optional<Column> Header::find_time(ColumnNames names) const {
  if (const std::optional<Column> plain = find(names)) return plain;
  for (const std::string_view name : names) {
    for (std::size_t position = 0; position < names_.size(); ++position) {
      if (!names_[position].starts_with(name)) continue;
      const std::string suffix = names_[position].substr(name.size());
      const Result<Duration> unit = parse_duration("1" + suffix, BareNumber::Refused);
      if (!unit) continue;
      Column column = column_at(position);
      column.style.unit = *unit;
      return column;
    }
  }
  return std::nullopt;
}

Result<void> TableReader::read_cells() {
  cells_.assign(1, {});
  std::size_t bytes = lines_.line().size();
  bool quoted = false;
  while (split_line(lines_.line(), header_.separator(), header_.allows_quotes(), quoted, cells_)) {
    quoted = true;
    const Result<bool> more = lines_.advance();
    if (!more) return pass_on(more);
    bytes += lines_.line().size() + 1;
    if (!*more || bytes > kMaxLineBytes) return fail_here("a quote is never closed; add the \"");
    cells_.back() += '\n';
  }
  trim_cells(cells_);
  return {};
}

bool TableReader::holds_data() const {
  const auto first = std::find_if(cells_.begin(), cells_.end(), [](const std::string& cell) {
    return cell.find_first_not_of("-=:+") != std::string::npos;
  });
  if (first == cells_.end() || cells_ == header_.headings()) return false;
  const bool is_remark = first->starts_with('#') || first->starts_with("```");
  if (is_remark && (first->starts_with("# ") || cells_.size() < header_.headings().size())) {
    return false;
  }
  const std::string label = column_name(*first);
  return label != "total" && label != "totals" && label != "grandtotal";
}

Result<void> TableReader::fit_to_header() {
  const std::size_t columns = header_.headings().size();
  if (free_text_ && cells_.size() > columns) {
    const auto surplus = cells_.begin() + static_cast<std::ptrdiff_t>(*free_text_);
    cells_.erase(surplus, surplus + static_cast<std::ptrdiff_t>(cells_.size() - columns));
  }
  const std::size_t named = filled_width(header_.headings());
  if (cells_.size() >= named && filled_width(cells_) <= columns) return {};
  const std::string separator = printable(std::string(1, header_.separator()));
  return fail_here(compose("the row has {} where the header has {}; {}",
                           counted(static_cast<std::int64_t>(cells_.size()), "field"), named,
                           cells_.size() < named
                               ? "complete it or remove it"
                               : compose("look for a '{}' inside a value", separator)));
}

Result<void> TableReader::for_each_row(const std::function<Result<void>()>& visit) {
  return lines_.for_each_line([this, &visit]() -> Result<void> {
    line_number_ = lines_.line_number();
    if (Result<void> cells = read_cells(); !cells || !holds_data()) return cells;
    return fit_to_header().and_then(visit);
  });
}

std::string_view TableReader::cell(const std::optional<Column>& column) const {
  return column ? cells_[column->position] : std::string_view{};
}

Failure TableReader::fail_in(Column column, std::string_view message) const {
  return fail_here(compose("{} {}", printable(header_.headings()[column.position]), message));
}

}  // namespace rota::sim
