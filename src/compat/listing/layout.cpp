#include "compat/listing/layout.h"

#include <algorithm>

#include "cli/table.h"
#include "compat/slurm_line.h"
#include "compat/slurm_words.h"
#include "model/text.h"

namespace rota::compat::listing {
namespace {

constexpr std::size_t kNamedColumnWidth = 20;

// The first `width` characters of UTF-8 text.
std::string_view leading(std::string_view text, std::size_t width) {
  if (text.size() <= width) return text;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if ((text[at] & 0xC0) != 0x80 && width-- == 0) return text.substr(0, at);
  }
  return text;
}

// Takes [.][WIDTH] from the front of `text`.
Result<Column> take_width(std::string_view& text) {
  const bool right = text.starts_with('.');
  if (right) text.remove_prefix(1);
  const std::string_view digits = take_while(text, "0123456789");
  const std::optional<std::uint64_t> width = digits.empty() ? 0 : parse_unsigned(digits);
  if (!width || *width > kWidestColumn) {
    return fail("the width {} is past the limit of {}; with 0, a field is as wide as its value",
                in_quotes(digits), kWidestColumn);
  }
  return Column{.width = *width, .right = right};
}

void report_unknown_field(const Catalog& catalog, std::string_view field, std::string_view list) {
  report_as(catalog.program, compose("Invalid {} format specification: {} (--{} lists the fields)",
                                     catalog.noun, field, list));
}

}  // namespace

const FieldLabel* Catalog::find(char letter) const {
  const auto found = std::ranges::find(fields, letter, &FieldLabel::letter);
  return found == fields.end() || letter == 0 ? nullptr : *found;
}

const FieldLabel* Catalog::find(std::string_view name) const {
  if (name.size() < 2) return nullptr;
  const std::string wanted = lower_case(name);
  for (const FieldLabel* field : fields) {
    for (const std::string_view each : split(field->names, ' ')) {
      if (each.size() == wanted.size() && lower_case(each) == wanted) return field;
    }
  }
  return nullptr;
}

std::string Catalog::letters_text() const {
  std::string text;
  for (const char letter :
       std::string_view{"aAbBcCdDeEfFgGhHiIjJkKlLmMnNoOpPqQrRsStTuUvVwWxXyYzZ"}) {
    if (const FieldLabel* field = find(letter)) text += compose("%{} {}\n", letter, field->heading);
  }
  return text;
}

std::string Catalog::names_text() const {
  std::vector<std::string> names;
  for (const FieldLabel* field : fields) {
    if (!field->names.empty()) names.emplace_back(field->name());
  }
  std::ranges::sort(names, {}, lower_case);
  return join(names, "\n") + '\n';
}

Result<Layout> Layout::by_letters(std::string_view text, const Catalog& catalog) {
  Layout layout;
  const std::vector<std::string_view> pieces =
      split(lower_case(text) == "%all" ? catalog.all : text, '%');
  layout.prefix_ = pieces.front();
  for (const std::string_view piece : std::span{pieces}.subspan(1)) {
    if (piece.empty()) continue;
    std::string_view rest = piece.substr(piece.starts_with('-') ? 1 : 0);
    Result<Column> column = take_width(rest);
    if (!column) return pass_on(column);
    column->field = rest.empty() ? nullptr : catalog.find(rest.front());
    if (column->field == nullptr) {
      report_unknown_field(catalog, leading(rest, 1), "helpformat");
      (layout.columns_.empty() ? layout.prefix_ : layout.columns_.back().suffix) +=
          compose("%{}", piece);
      continue;
    }
    column->suffix = rest.substr(1);
    layout.columns_.push_back(std::move(*column));
  }
  return layout;
}

Result<Layout> Layout::by_names(std::string_view text, const Catalog& catalog) {
  if (lower_case(text) == "all") return by_letters(catalog.all, catalog);
  Layout layout;
  for (const std::string_view piece : split(text, ',')) {
    if (piece.empty()) continue;
    const std::string_view name = piece.substr(0, piece.find(':'));
    std::string_view rest = piece.substr(std::min(name.size() + 1, piece.size()));
    Result<Column> column = take_width(rest);
    if (!column) return pass_on(column);
    if (name == piece) column->width = kNamedColumnWidth;
    column->suffix = rest;
    column->field = catalog.find(name);
    if (column->field == nullptr) {
      report_unknown_field(catalog, name, "helpFormat");
    } else {
      layout.columns_.push_back(std::move(*column));
    }
  }
  return layout;
}

bool Layout::shows(std::string_view name) const {
  return std::ranges::any_of(columns_,
                             [name](const Column& each) { return each.field->name() == name; });
}

std::string Layout::heading() const {
  std::string out = prefix_;
  for (const Column& column : columns_) {
    append_cell(column, column.field->traits & kHosts, column.field->heading, out);
  }
  return out + '\n';
}

void Layout::append_cell(const Column& column, unsigned traits, std::string_view value,
                         std::string& out) {
  const bool right = column.right;
  const bool uncut = (traits & kUncut) != 0 || ((traits & kHosts) != 0 && !value.starts_with('('));
  const bool whole = column.width == 0 || (right && uncut);
  const std::string_view shown = whole ? value : leading(value, column.width);
  const std::size_t padding = column.width - std::min(column.width, cli::text_width(shown));
  out.append(right ? padding : 0, ' ').append(shown);
  if ((traits & kStarred) != 0 && value.ends_with('*')) out.back() = '*';
  out.append(right ? 0 : padding, ' ').append(column.suffix);
}

}  // namespace rota::compat::listing
