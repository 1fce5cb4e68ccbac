#include "client/defaults_file.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>

#include "client/installed.h"
#include "model/text.h"
#include "wire/private_file.h"

namespace rota::client {
namespace {

constexpr std::size_t kAbsent = std::string_view::npos;

bool is_remark(std::string_view text) { return text.empty() || text.front() == '#'; }

// A # starts a comment only after a space.
std::string_view before_remark(std::string_view text) {
  return trim(text.substr(0, std::min(text.find(" #"), text.find("\t#"))));
}

Result<std::string> read_quoted_value(std::string_view text) {
  std::string value;
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == text.front()) {
      if (is_remark(trim(text.substr(at + 1)))) return value;
      return fail("{} follows the quotes; write one option on a line",
                  in_quotes(trim(text.substr(at + 1))));
    }
    const std::string_view rest = text.substr(at);
    if (text.front() == '"' && (rest.starts_with("\\\"") || rest.starts_with("\\\\"))) ++at;
    value += text[at];
  }
  return fail("the quote is not closed; close it");
}

Result<std::string> read_default_value(std::string_view text) {
  if (is_remark(text)) return "";
  if (text.front() == '"' || text.front() == '\'') return read_quoted_value(text);
  const std::string_view value = before_remark(text);
  if (value.find_first_of(" \t") != kAbsent) {
    return fail("{} has a space; write one option on a line, and such a value in quotes",
                in_quotes(value));
  }
  // Curly quotes, typographic dashes and the non-breaking space.
  if (value.find("\xE2\x80") != kAbsent || value.find("\xC2\xA0") != kAbsent) {
    return fail(
        "{} has a word processor's quote, dash or space; type it again, or put it in "
        "straight quotes",
        in_quotes(value));
  }
  return std::string{value};
}

Result<void> read_heading(std::string_view text, DefaultsLine& line) {
  if (!text.ends_with(']')) return fail("a heading names one cluster; write it as [NAME]");
  line.heading = true;
  line.cluster = trim(text.substr(1, text.size() - 2));
  return check_cluster_name(line.cluster);
}

// It may also be written as on a command line: --time=2h, -t 2h, -N2.
Result<void> read_default(std::string_view text, DefaultsLine& line) {
  const bool joined = text.size() > 2 && text[0] == '-' && is_letter(text[1]) && is_digit(text[2]);
  const std::size_t end = joined ? 2 : std::min(text.find_first_of(" \t="), text.size());
  std::string_view name = text.substr(0, end);
  take_while(name, "-");
  if (name.empty()) return fail("the line names no option; write it as NAME = VALUE");
  line.name = name.size() == 1 ? std::string{name} : lower_case(name);
  std::ranges::replace(line.name, '_', '-');
  std::string_view rest = trim(text.substr(end));
  if (rest.starts_with('=')) rest = trim(rest.substr(1));
  Result<std::string> value = read_default_value(rest);
  if (!value) return pass_on(value);
  line.value = std::move(*value);
  if (!line.names_cluster() || line.cluster.empty()) return {};
  return fail("the default cluster cannot be under a cluster's heading; move it to the top");
}

}  // namespace

std::string DefaultsFile::place_of(const DefaultsLine& line) const {
  return compose("{}:{}", path, line.number);
}

std::string DefaultsFile::text() const {
  std::string whole;
  for (const DefaultsLine& line : lines) whole += line.text + '\n';
  return whole;
}

std::string defaults_path() {
  const char* folder = std::getenv("XDG_CONFIG_HOME");
  if (folder != nullptr && *folder == '/') return compose("{}/rota/defaults", folder);
  const char* home = std::getenv("HOME");
  return home != nullptr && *home == '/' ? compose("{}/.config/rota/defaults", home) : "";
}

Result<DefaultsFile> parse_defaults(std::string_view text, std::string path) {
  DefaultsFile file{.path = std::move(path)};
  if (text.find('\0') != kAbsent) return fail("{} is not plain text; save it as UTF-8", file.path);
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  if (text.starts_with(kMark)) text.remove_prefix(kMark.size());
  std::string cluster;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    DefaultsLine line{std::string{text.substr(0, end)}, file.lines.size() + 1, cluster};
    text.remove_prefix(end);
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
    if (const std::string_view said = trim(line.text); !is_remark(said)) {
      const Result<void> read =
          said.front() == '[' ? read_heading(before_remark(said), line) : read_default(said, line);
      if (!read) return fail("{}: {}", file.place_of(line), read.error().message);
    }
    cluster = line.cluster;
    file.lines.push_back(std::move(line));
  }
  return file;
}

Result<DefaultsFile> read_defaults() {
  std::string path = defaults_path();
  // A home that the caller may not enter, as under sudo, holds no defaults either.
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return DefaultsFile{.path = std::move(path)};
  if (!S_ISREG(status.st_mode) || static_cast<std::size_t>(status.st_size) > kMaxDefaultsBytes) {
    return fail("{} should be a file of at most {} KiB; move it away", path,
                kMaxDefaultsBytes >> 10U);
  }
  const Result<std::string> text = wire::read_private_file(path);
  if (!text) return fail("{}; mend that, or add --no-defaults", text.error().message);
  return parse_defaults(*text, std::move(path));
}

Result<DefaultsLine> make_defaults_line(std::string cluster, std::string name, std::string value) {
  if (value.find_first_of("\r\n") != kAbsent) {
    return fail("--{}: a default cannot have a line break; remove it", name);
  }
  std::string written = value;
  if (read_default_value(trim(value)) != value) {
    written = '"';
    for (const char letter : value) {
      if (letter == '"' || letter == '\\') written += '\\';
      written += letter;
    }
    written += '"';
  }
  return DefaultsLine{.text = value.empty() ? name : compose("{} = {}", name, written),
                      .cluster = std::move(cluster),
                      .name = std::move(name),
                      .value = std::move(value)};
}

}  // namespace rota::client
