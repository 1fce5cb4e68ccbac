// Recognises a trace's format and hands the file to its reader.
#include "sim/trace.h"

#include <algorithm>

#include "model/text.h"
#include "sim/trace_formats.h"

namespace rota::sim {
namespace {

// Titles and comments may fill this many lines before the first that shows the format.
constexpr std::size_t kMostLeadingLines = 500;
// One known name could be a word of a title.
constexpr std::size_t kLeastKnownColumns = 2;

std::size_t count_known_columns(const Header& header) {
  return std::max(count_csv_columns(header), count_sacct_columns(header));
}

std::optional<Header> as_header(std::string_view line) {
  // The command that made the file may have been copied with it.
  if (line.find("sacct ") != std::string_view::npos) return std::nullopt;
  // A comment in SWF may list the fields.
  const std::string_view separators = trim(line).starts_with(';') ? ";" : ",;\t|";
  for (const char separator : separators) {
    Header header{line, separator};
    if (count_known_columns(header) >= kLeastKnownColumns) return header;
  }
  return std::nullopt;
}

Result<void> read_table(LineReader& lines, std::size_t lines_above, Header header,
                        TraceBuilder& trace) {
  for (std::size_t passed = 0; passed <= lines_above; ++passed) {
    if (const Result<bool> more = lines.advance(); !more) return pass_on(more);
  }
  const std::size_t csv = count_csv_columns(header);
  const std::size_t sacct = count_sacct_columns(header);
  const bool is_sacct = sacct > csv || (sacct == csv && header.separator() == '|');
  TableReader table{lines, std::move(header)};
  return is_sacct ? read_sacct(table, trace) : read_csv(table, trace);
}

// Says what is wrong with a file whose first line of text is `line`.
Failure explain_unknown_format(const LineReader& lines, std::size_t number, std::string_view line) {
  const Header words{line, ' '};
  if (count_sacct_columns(words) > count_csv_columns(words) + 1 ||
      line.find('|') != std::string_view::npos) {
    return lines.fail_at(
        number, compose("sacct's output needs -P and its header; make it with: {}", kSacctCommand));
  }
  return lines.fail_at(number,
                       compose("{} does not start a trace; give SWF, CSV under a header such as "
                               "submit,runtime,nodes, or the output of: {}",
                               in_quotes(line), kSacctCommand));
}

Result<void> read_any_format(LineReader& lines, TraceBuilder& trace) {
  std::string_view first_text;  // It stays in place while nothing advances.
  std::size_t first_number = 0;
  for (std::size_t above = 0; above < kMostLeadingLines; ++above) {
    const Result<const std::string*> next = lines.look_ahead(above);
    if (!next) return pass_on(next);
    if (*next == nullptr) break;
    const std::string& line = **next;
    if (std::optional<Header> header = as_header(line)) {
      return read_table(lines, above, std::move(*header), trace);
    }
    if (is_swf_header(line) || is_swf_row(line)) return read_swf(lines, trace);
    if (first_text.empty()) {
      first_text = trim(line);
      first_number = above + 1;
    }
  }
  if (first_text.empty()) return fail("{} is empty; name a file that holds jobs", lines.name());
  if (first_text.starts_with(';')) return read_swf(lines, trace);
  return explain_unknown_format(lines, first_number, first_text);
}

}  // namespace

Result<Trace> read_trace(const std::string& path, std::optional<std::uint32_t> nodes) {
  Result<LineReader> lines = LineReader::open(path);
  if (!lines) return pass_on(lines);
  TraceBuilder builder{nodes};
  if (const Result<void> read = read_any_format(*lines, builder); !read) return pass_on(read);
  Result<Trace> trace = std::move(builder).finish();
  if (!trace) return fail("{} {}", lines->name(), trace.error().message);
  return trace;
}

}  // namespace rota::sim
