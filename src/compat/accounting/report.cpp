#include "compat/accounting/report.h"

#include <strings.h>

#include <algorithm>
#include <cstdlib>

#include "cli/output.h"
#include "compat/slurm_words.h"
#include "model/text.h"

namespace rota::compat::accounting {
namespace {

constexpr std::size_t kMostColumns = 1000;

bool is_spelt(std::string_view word, std::string_view name) {
  return word.size() == name.size() && abbreviates(word, name);
}

Result<std::size_t> find_heading(std::string_view word, const std::vector<Heading>& known) {
  auto found = std::ranges::find_if(known, [word](const Heading& heading) {
    return is_spelt(word, heading.name) || is_spelt(word, heading.title);
  });
  if (found == known.end()) {
    found = std::ranges::find_if(
        known, [word](const Heading& heading) { return abbreviates(word, heading.name); });
  }
  if (found != known.end()) return static_cast<std::size_t>(found - known.begin());
  std::vector<std::string> names;
  names.reserve(known.size());
  for (const Heading& heading : known) names.push_back(lower_case(heading.name));
  const std::optional<std::string> near = nearest_word(lower_case(word), names);
  return fail("Invalid field requested: \"{}\"; {}", printable(word),
              near ? compose("did you mean {}?", *near) : "--helpformat lists the fields");
}

// 0 leaves the field its own width.
Result<int> parse_width(std::string_view word) {
  const std::size_t percent = word.find('%');
  if (percent == std::string_view::npos) return 0;
  const std::string_view text = word.substr(percent + 1);
  const bool left = text.starts_with('-');
  const std::optional<std::uint64_t> width = parse_unsigned(text.substr(left ? 1 : 0));
  if (!width || *width > kWidestColumn) {
    return fail("{} has no valid width; give one of up to {}, as in JobName%30 or JobName%-30",
                in_quotes(word), kWidestColumn);
  }
  return static_cast<int>(*width) * (left ? -1 : 1);
}

// Not within a character of UTF-8.
std::string_view cut_to(std::string_view text, std::size_t size) {
  while (size > 0 && (static_cast<unsigned char>(text[size]) & 0xC0U) == 0x80U) --size;
  return text.substr(0, size);
}

}  // namespace

bool abbreviates(std::string_view word, std::string_view name) {
  return !word.empty() && word.size() <= name.size() &&
         ::strncasecmp(word.data(), name.data(), word.size()) == 0;
}

std::vector<std::string> words_of(std::string_view list) {
  std::vector<std::string> words;
  for (const std::string_view piece : split(list, ',')) {
    if (!trim(piece).empty()) words.emplace_back(trim(piece));
  }
  return words;
}

std::vector<client::Option> with_style_options(std::vector<client::Option> own, TableStyle& style) {
  const auto delimit = [&style](bool last) {
    return [&style, last](std::string_view /*value*/) {
      style.delimited = true;
      style.last_delimiter = last;
      return Result<void>{};
    };
  };
  own.insert(own.end(),
             {{"noheader", 'n', "", "print no headings", client::set_flag(style.no_header)},
              {"parsable", 'p', "", "end each field with |", delimit(true)},
              {"parsable2", 'P', "", "put | between the fields", delimit(false)}});
  return own;
}

Result<Columns> Columns::choose(const std::vector<std::string>& words,
                                const std::vector<Heading>& known, const TableStyle& style) {
  Columns chosen;
  chosen.style_ = style;
  for (const std::string_view word : words) {
    const std::string_view name = trim(word.substr(0, word.find('%')));
    if (name.empty()) continue;
    const Result<int> width = parse_width(trim(word));
    if (!width) return pass_on(width);
    const bool all = is_spelt(name, "all");
    const Result<std::size_t> first = all ? Result<std::size_t>{0} : find_heading(name, known);
    if (!first) return pass_on(first);
    for (std::size_t field = *first; field < (all ? known.size() : *first + 1); ++field) {
      chosen.columns_.push_back({field, known[field]});
      if (*width != 0) chosen.columns_.back().heading.width = *width;
    }
    if (chosen.size() > kMostColumns) return fail("a format has at most {} fields", kMostColumns);
  }
  if (chosen.size() == 0) return fail("the format names no field; --helpformat lists them");
  return chosen;
}

void Columns::print_header() const {
  if (style_.no_header) return;
  std::string titles;
  std::string rule;
  for (std::size_t column = 0; column < size(); ++column) {
    const Heading& heading = columns_[column].heading;
    append_as(Fit::Cut, column, heading.title.empty() ? heading.name : heading.title, titles);
    append_as(Fit::Cut, column, std::string(std::abs(heading.width), '-'), rule);
  }
  cli::print(titles);
  if (!style_.delimited) cli::print(rule);
}

void Columns::append(std::size_t column, std::string_view value, std::string& out) const {
  append_as(columns_[column].heading.fit, column, printable(value), out);
}

void Columns::append_as(Fit fit, std::size_t column, std::string_view value,
                        std::string& out) const {
  const bool last = column + 1 == size();
  if (style_.delimited) {
    out += value;
    if (!last || style_.last_delimiter) out += style_.delimiter;
  } else {
    const bool left = columns_[column].heading.width < 0;
    const auto width = static_cast<std::size_t>(std::abs(columns_[column].heading.width));
    const bool too_long = fit != Fit::Whole && value.size() > width;
    const std::string_view mark = too_long && fit == Fit::Marked ? "+" : "";
    if (too_long) value = cut_to(value, width - mark.size());
    const std::size_t padding = width - std::min(width, value.size() + mark.size());
    out.append(left ? 0 : padding, ' ').append(value).append(mark);
    out.append(left ? padding + 1 : 1, ' ');
  }
  if (last) out += '\n';
}

void print_field_names(const std::vector<Heading>& known, int width) {
  constexpr std::size_t kToALine = 4;
  for (std::size_t at = 0; at < known.size(); ++at) {
    const bool last = at % kToALine == kToALine - 1 || at + 1 == known.size();
    cli::print(compose("{:<{}}{}", known[at].name, width, last ? '\n' : ' '));
  }
}

}  // namespace rota::compat::accounting
