#include "compat/pbs_status/record_printer.h"

#include "cli/json_text.h"
#include "cli/output.h"
#include "cli/table.h"
#include "compat/pbs/pbs_words.h"
#include "compat/pbs_status/cells.h"
#include "compat/pbs_status/record_markup.h"
#include "model/text.h"

namespace rota::compat::pbs_status {
namespace {

// Breaks after a comma where it can, and goes on after a tab. As in PBS, commas take up no room.
std::string wrapped(std::string_view value, std::size_t column, std::size_t limit) {
  constexpr std::size_t kAfterTab = 8;
  std::string text;
  bool first = true;
  for (const std::string_view piece : split(value, ',')) {
    if (!std::exchange(first, false)) {
      text += ',';
      if (column + cli::text_width(piece) >= limit && !piece.empty()) {
        text += "\n\t";
        column = kAfterTab + 1;
      }
    }
    for (const char& byte : piece) {
      const std::size_t width = cli::text_width({&byte, 1});
      if (width > 0 && column > limit) {
        text += "\n\t";
        column = kAfterTab;
      }
      text += byte;
      column += width;
    }
  }
  return text;
}

std::string with_delimiter_escaped(std::string_view value, std::string_view delimiter) {
  std::string text;
  for (; !value.empty(); value.remove_prefix(1)) {
    if (value.starts_with(delimiter)) text += '\\';
    text += value.front();
  }
  return text;
}

}  // namespace

client::Option format_option(RecordStyle& style) {
  const auto parse = [](std::string_view text) -> Result<RecordFormat> {
    const std::string name = lower_case(text);
    if (name == "json") return RecordFormat::Json;
    if (name == "dsv") return RecordFormat::Dsv;
    if (name == "default") return RecordFormat::Text;
    return fail("{} is not a format; write json or dsv", in_quotes(text));
  };
  return {"", 'F', "FORMAT", "print the attributes as json or dsv",
          client::set_parsed(style.format, parse)};
}

client::Option delimiter_option(RecordStyle& style) {
  const auto parse = [](std::string_view text) -> Result<std::string> {
    if (text.empty()) return fail("the delimiter is empty; write one such as '|'");
    return std::string{text};
  };
  return {"", 'D', "TEXT", "the delimiter of -F dsv", client::set_parsed(style.delimiter, parse)};
}

void RecordPrinter::print(const Record& record) {
  const bool first = !std::exchange(has_printed_, true);
  if (first) print_opening();
  switch (style_.format) {
    case RecordFormat::Text: return cli::print_line(as_text(record));
    case RecordFormat::Dsv: return cli::print_line(as_dsv(record));
    case RecordFormat::Xml:
      return cli::print(record_xml(record, subject_.element, subject_.name_element));
    case RecordFormat::Json:
      cli::print(first ? "\n" : ",\n");
      return cli::print(record_json(record));
  }
}

void RecordPrinter::finish() {
  if (!has_printed_) print_opening();
  if (style_.format == RecordFormat::Xml) cli::print_line("</Data>");
  if (style_.format == RecordFormat::Json) cli::print_line("\n    }\n}");
}

void RecordPrinter::print_opening() const {
  if (style_.format == RecordFormat::Xml) cli::print("<Data>");
  if (style_.format != RecordFormat::Json) return;
  cli::print(
      compose("{{\n    \"timestamp\":{},\n    \"pbs_version\":\"{}\",\n    \"pbs_server\":{},\n    "
              "\"{}\":{{",
              epoch_seconds(wall_clock()), followed_release(cluster_.pbs),
              cli::json_string(cluster_.name), subject_.json_key));
}

std::string RecordPrinter::as_text(const Record& record) const {
  const std::size_t limit = cluster_.pbs == Dialect::PbsPro ? 78 : 77;
  std::string text = compose("{}{}\n", subject_.heading, record.name);
  for (const Attribute& attribute : record.attributes) {
    const std::string start = compose("{}{} = ", subject_.indent, attribute.name);
    text += start;
    text += style_.unwrapped ? attribute.value : wrapped(attribute.value, start.size(), limit);
    text += '\n';
  }
  return text;
}

std::string RecordPrinter::as_dsv(const Record& record) const {
  std::string text = compose("{}{}", subject_.dsv_heading, record.name);
  for (const Attribute& attribute : record.attributes) {
    std::string value = with_delimiter_escaped(attribute.value, style_.delimiter);
    if (attribute.kind == Attribute::Kind::Jobs) std::erase(value, ' ');
    text += compose("{}{}={}", style_.delimiter, attribute.name, value);
  }
  return text;
}

}  // namespace rota::compat::pbs_status
