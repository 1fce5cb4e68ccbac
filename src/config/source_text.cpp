#include "config/source_text.h"

#include <algorithm>
#include <bit>
#include <initializer_list>

#include "model/text.h"

namespace rota::config {
namespace {

bool is_utf8(std::string_view text) {
  int awaited = 0;  // Continuation bytes.
  for (const char byte : text) {
    const int ones = std::countl_one(static_cast<unsigned char>(byte));
    if ((ones == 1) != (awaited > 0) || ones > 4) return false;
    awaited = ones > 1 ? ones - 1 : awaited - ones;
  }
  return awaited == 0;
}

bool holds_any(std::string_view line, std::initializer_list<std::string_view> pieces) {
  return std::ranges::any_of(pieces, [line](std::string_view piece) {
    return line.find(piece) != std::string_view::npos;
  });
}

std::string cure_for_assignment(std::string_view line) {
  const std::size_t sign = line.find_first_of("=: \t");
  const std::size_t start = line.find_first_not_of("=: \t", sign);
  if (start == std::string_view::npos) return "write KEY = VALUE";
  const std::string key = printable(line.substr(0, sign));
  const std::string value = printable(trim(line.substr(start, line.find('#', start) - start)));
  const bool assigns = line.substr(sign, start - sign).find('=') != std::string_view::npos;
  const bool needs_no_quotes = value.find_first_of("\"'") != std::string::npos ||
                               value.starts_with('[') || parse_unsigned(value).has_value();
  if (needs_no_quotes) return assigns ? "" : compose("write {} = {}", key, value);
  const std::string lower = lower_case(value);
  if (lower == "true" || lower == "yes") return compose("write {} = true", key);
  if (lower == "false" || lower == "no") return compose("write {} = false", key);
  return value.empty() ? "write KEY = VALUE" : compose("write {} = \"{}\"", key, value);
}

}  // namespace

Result<std::string> normalise(std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") ||
      text.substr(0, 2).find('\0') != std::string_view::npos) {
    return fail("1: the file is in UTF-16; save it as UTF-8, or convert it with iconv -f UTF-16");
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());

  std::string clean;
  char previous = 0;
  for (const char byte : text) {
    if (byte != '\n' || previous != '\r') clean.push_back(byte == '\r' ? '\n' : byte);
    previous = byte;
  }
  std::size_t number = 0;
  for (const std::string_view line : split(clean, '\n')) {
    ++number;
    if (!is_utf8(line))
      return fail("{}: this line is not in UTF-8; save the file as UTF-8", number);
  }
  return clean;
}

std::string cure_for_line(std::string_view text, std::size_t line) {
  const std::vector<std::string_view> lines = split(text, '\n');
  if (line == 0 || line > lines.size()) return "";
  const std::string_view content = trim(lines[line - 1]);
  if (holds_any(content, {"\u201C", "\u201D", "\u201E", "\u2018", "\u2019"})) {
    return "replace the curly quotes with plain \" marks";
  }
  if (holds_any(content, {"\u00A0", "\u200B", "\u202F", "\uFEFF"})) {
    return "the line holds an invisible character, such as a no-break space; type it again";
  }
  if (content.starts_with(';') || content.starts_with("//")) return "start a comment with #";
  if (content.starts_with("```")) return "remove the ``` lines, which were copied with the text";
  if (content.empty() || content.find_first_of("[]#\"'") == 0) return "";
  return cure_for_assignment(content);
}

}  // namespace rota::config
