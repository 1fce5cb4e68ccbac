#include "config/slurm/conf_file.h"

#include <algorithm>
#include <array>

#include "config/config.h"
#include "model/file_system.h"
#include "model/text.h"

namespace rota::config::slurm {
namespace {

constexpr std::string_view kBlanks = " \t\f\v";
constexpr std::string_view kKeyLetters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
constexpr std::string_view kPatternLetters = "*?[";
constexpr std::size_t kDeepestInclude = 20;
constexpr std::size_t kMostFiles = 10'000;
constexpr std::size_t kMostBytes = std::size_t{16} << 20U;

// A line with those that continue it, without comments and escapes.
struct JoinedLine {
  std::string text;
  std::int32_t first = 0;
  std::vector<std::size_t> starts;  // Where each of its lines begins in `text`.

  // `rest` is an end of `text`.
  std::int32_t number_at(std::string_view rest) const {
    const auto after = std::ranges::upper_bound(starts, text.size() - rest.size());
    return first + static_cast<std::int32_t>(after - starts.begin()) - 1;
  }
};

std::string_view take_raw_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  return line;
}

// True if the next line continues it. As in Slurm, quotes protect neither # nor a backslash.
bool append_content(std::string_view raw, std::string& text) {
  for (std::size_t at = 0; at < raw.size() && raw[at] != '#'; ++at) {
    if (raw[at] == '\\') {
      const std::size_t next = raw.find_first_not_of(kBlanks, ++at);
      if (next == std::string_view::npos || (next > at && raw[next] == '#')) return true;
    }
    text.push_back(raw[at]);
  }
  return false;
}

std::vector<JoinedLine> join_lines(std::string_view text) {
  std::vector<JoinedLine> lines;
  bool continued = false;
  for (std::int32_t number = 1; !text.empty(); ++number) {
    if (!continued) lines.push_back({.first = number});
    JoinedLine& line = lines.back();
    line.starts.push_back(line.text.size());
    continued = append_content(take_raw_line(text), line.text);
    if (!continued && trim(line.text).empty()) lines.pop_back();
  }
  return lines;
}

// Slurm would take these for part of a value, and so lose the settings after them.
Result<void> refuse_typography(std::string_view text) {
  const auto holds = [text](std::string_view sign) { return text.find(sign) != std::string::npos; };
  if (std::ranges::any_of(std::array{"\u201C", "\u201D", "\u201E", "\u2018", "\u2019"}, holds)) {
    return fail("replace the curly quotes with plain \" marks");
  }
  if (std::ranges::any_of(std::array{"\u00A0", "\u200B", "\u202F", "\uFEFF"}, holds)) {
    return fail("the line holds an invisible character, such as a no-break space; type it again");
  }
  return {};
}

// Removes "KEY =" and returns the key. Empty if `text` does not start so.
std::string_view take_key(std::string_view& text) {
  std::string_view rest = text;
  const std::string_view key = take_while(rest, kKeyLetters);
  take_while(rest, kBlanks);
  if (key.empty() || !rest.starts_with('=')) return {};
  text = rest.substr(1);
  return key;
}

Result<std::string> take_value(std::string_view& text, bool opens_line) {
  const bool spaced = !take_while(text, kBlanks).empty();
  // "Nodes= State=UP" gives no nodes, but in "SchedulerParameters= a=1" the pair is the value.
  if (std::string_view ahead = text; spaced && !opens_line && !take_key(ahead).empty()) return "";
  if (!text.starts_with('"')) {
    const std::string_view value = text.substr(0, text.find_first_of(kBlanks));
    text.remove_prefix(value.size());
    return std::string{value};
  }
  const std::size_t close = text.find('"', 1);
  if (close == std::string_view::npos) {
    return fail(R"(a quote is not closed; add the ", and write a # inside it as \#)");
  }
  std::string value{text.substr(1, close - 1)};
  text.remove_prefix(close + 1);
  return value;
}

Result<Line> split_pairs(const JoinedLine& joined, const std::string& file) {
  Line line;
  std::string_view rest = joined.text;
  for (take_while(rest, kBlanks); !rest.empty(); take_while(rest, kBlanks)) {
    const Place place{file, joined.number_at(rest)};
    const std::string key{take_key(rest)};
    if (key.empty()) {
      return fail("{}: {} is not KEY=VALUE; {}", format_place(place), in_quotes(trim(rest)),
                  line.empty() ? "if it is a comment, start it with #"
                               : "remove the spaces from the value before it, or put that in \"\"");
    }
    if (lower_case(key) == "include") {
      return fail("{}: write Include FILE, without the =", format_place(place));
    }
    Result<std::string> value = take_value(rest, line.empty());
    if (!value) return fail("{}: {}", format_place(place), value.error().message);
    line.push_back({key, std::move(*value), place});
  }
  return line;
}

// Empty if the line is no Include.
std::string included_name(std::string_view text) {
  take_while(text, kBlanks);
  if (lower_case(take_while(text, kKeyLetters)) != "include") return "";
  if (take_while(text, kBlanks).empty() || text.starts_with('=')) return "";
  text = trim(text);
  const bool quoted = text.size() > 2 && text.starts_with('"') && text.ends_with('"');
  return std::string{quoted ? text.substr(1, text.size() - 2) : text};
}

std::string as_pattern(std::string_view path) {
  std::string pattern;
  for (const char letter : path) {
    if (letter == '\\' || kPatternLetters.find(letter) != std::string::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

class LineReader {
 public:
  explicit LineReader(const Files& files) : files_(files) {}

  std::vector<Line> take_lines() { return std::move(lines_); }

  // NOLINTNEXTLINE(misc-no-recursion): as deep as kDeepestInclude.
  Result<void> read(const std::string& path, std::string_view text) {
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") ||
        text.find('\0') != std::string_view::npos) {
      return fail("{}:1: the file is in UTF-16, or is not text; save it as UTF-8", path);
    }
    if (text.starts_with("\uFEFF")) text.remove_prefix(std::string_view{"\uFEFF"}.size());
    open_.push_back(path);
    for (const JoinedLine& joined : join_lines(text)) {
      const Place place{path, joined.first};
      if (const auto plain = refuse_typography(joined.text); !plain) {
        return fail("{}: {}", format_place(place), plain.error().message);
      }
      const std::string name = included_name(joined.text);
      if (auto added = name.empty() ? add(joined, path) : include(name, place); !added)
        return added;
    }
    open_.pop_back();
    return {};
  }

 private:
  Result<void> add(const JoinedLine& joined, const std::string& path) {
    Result<Line> line = split_pairs(joined, path);
    if (!line) return pass_on(line);
    if (line->empty()) return {};
    if (lower_case(line->front().key) == "clustername") cluster_ = lower_case(line->front().value);
    lines_.push_back(std::move(*line));
    return {};
  }

  Result<std::string> with_cluster(std::string_view name, const Place& place) const {
    std::string whole;
    for (std::size_t at = 0; (at = name.find("%c")) != std::string_view::npos;) {
      if (cluster_.empty() || whole.size() > kMostBytes) {
        return fail("{}: %c stands for the cluster's name; put ClusterName= above this line",
                    format_place(place));
      }
      whole.append(name.substr(0, at)).append(cluster_);
      name.remove_prefix(at + 2);
    }
    return whole.append(name);
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  Result<void> include(const std::string& written, const Place& place) {
    const Result<std::string> name = with_cluster(written, place);
    if (!name) return pass_on(name);
    const std::string folder = name->starts_with('/') ? "" : folder_of(place.file);
    const std::vector<std::string> paths = name->find_first_of(kPatternLetters) == std::string::npos
                                               ? std::vector{folder + *name}
                                               : files_.match(as_pattern(folder) + *name);
    if (paths.empty()) lines_.push_back({Setting{"Include", written, place}});
    for (const std::string& path : paths) {
      const Result<std::string> text = fetch(path);
      if (!text) return fail("{}: {}", format_place(place), text.error().message);
      if (auto added = read(path, *text); !added) return added;
    }
    return {};
  }

  Result<std::string> fetch(const std::string& path) {
    if (open_.size() > kDeepestInclude || std::ranges::find(open_, path) != open_.end()) {
      return fail("{} includes itself, directly or through others; remove this Include",
                  in_quotes(path.substr(folder_of(path).size())));
    }
    Result<std::string> text = files_.read(path);
    if (!text) return fail("{}; put the file there, or correct this Include", text.error().message);
    bytes_ += text->size();
    if (++count_ > kMostFiles || bytes_ > kMostBytes) {
      return fail("more than {} files or {} MiB are included; check the Include lines", kMostFiles,
                  kMostBytes >> 20U);
    }
    return text;
  }

  const Files& files_;
  std::vector<Line> lines_;
  std::vector<std::string> open_;  // The file that is being read, and those that include it.
  std::string cluster_;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace

Files real_files() {
  const auto read = [](const std::string& path) {
    return read_settings_text(path == "-" ? "/dev/stdin" : path);
  };
  return {read, matching_paths};
}

std::string format_place(const Place& place) {
  return place.line == 0 ? place.file : compose("{}:{}", place.file, place.line);
}

std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

Result<std::vector<Line>> read_lines(const std::string& path, const Files& files) {
  LineReader reader{files};
  return files.read(path)
      .and_then([&](const std::string& text) { return reader.read(path, text); })
      .map([&reader] { return reader.take_lines(); });
}

}  // namespace rota::config::slurm
