#include "compat/steps/multi_prog.h"

#include <algorithm>

#include "model/limits.h"
#include "model/text.h"

namespace rota::compat {
namespace {

// Only single quotes and the backslash protect; double quotes are ordinary characters.
std::vector<std::string> multi_prog_words(std::string_view text, std::uint32_t rank,
                                          std::uint32_t offset) {
  std::vector<std::string> words;
  bool in_word = false;
  while (!text.empty()) {
    const bool blank = !take_while(text, " \t").empty();
    if (!std::exchange(in_word, !blank) && !blank) words.emplace_back();
    if (blank) continue;
    std::size_t length = 2;
    if (text.starts_with("%t") || text.starts_with("%o")) {
      words.back() += std::to_string(text[1] == 't' ? rank : offset);
    } else if (text.front() == '\\') {
      words.back() += text.substr(1, 1);
    } else if (text.front() == '\'') {
      length = std::min(text.find('\'', 1), text.size()) + 1;
      words.back() += text.substr(1, length - 2);
    } else {
      words.back() += text.front();
      length = 1;
    }
    text.remove_prefix(std::min(length, text.size()));
  }
  return words;
}

}  // namespace

Result<MultiProg::Line> MultiProg::parse_line(std::string_view text) {
  const std::string_view ranks = text.substr(0, text.find_first_of(" \t"));
  Line line{.command = std::string{trim(text.substr(ranks.size()))}};
  if (line.command.empty())
    return fail("{} names no program; write one after the ranks", in_quotes(text));
  if (ranks == "*") return line;
  for (const std::string_view item : split(ranks, ',')) {
    const std::size_t dash = item.find('-');
    const auto first = parse_unsigned(item.substr(0, dash));
    const auto last =
        dash == std::string_view::npos ? first : parse_unsigned(item.substr(dash + 1));
    if (!first || !last || *first > *last || *last >= kMaxCount)
      return fail("{} is not a list of ranks; write one such as 0,2-5, or *", in_quotes(ranks));
    line.ranks.push_back({static_cast<std::uint32_t>(*first), static_cast<std::uint32_t>(*last)});
  }
  return line;
}

Result<MultiProg> MultiProg::parse(std::string_view text) {
  if (text.size() > kMaxBytes || text.find('\0') != std::string_view::npos)
    return fail("it is not a text of at most {} bytes; name a file of ranks and programs",
                kMaxBytes);
  MultiProg file;
  std::string whole;
  const std::vector<std::string_view> parts = split(text, '\n');
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const std::string_view part = trim(parts[index]);
    if (whole.empty() && (part.empty() || part.starts_with('#'))) continue;
    whole += part;
    if (part.ends_with('\\') && index + 1 < parts.size()) {
      whole.back() = ' ';
      continue;
    }
    Result<Line> line = parse_line(std::exchange(whole, {}));
    if (!line) return fail("line {}: {}", index + 1, line.error().message);
    file.lines_.push_back(std::move(*line));
  }
  return file;
}

std::uint32_t MultiProg::task_count() const {
  std::uint32_t count = 0;
  for (const Line& line : lines_) {
    for (const Range& range : line.ranks) count = std::max(count, range.last + 1);
  }
  return count;
}

Result<void> MultiProg::check(std::uint32_t tasks) const {
  if (task_count() > tasks) {
    return fail("it names task {}, and the step has {}; write -n {}", task_count() - 1,
                counted(tasks, "task"), task_count());
  }
  std::vector<bool> named(tasks);
  for (const Line& line : lines_) {
    if (line.ranks.empty()) named.assign(tasks, true);
    for (const Range& range : line.ranks) {
      for (std::uint32_t rank = range.first; rank <= range.last; ++rank) {
        if (named[rank]) return fail("duplicate record for task {}; keep one", rank);
        named[rank] = true;
      }
    }
  }
  const auto missing = std::find(named.begin(), named.end(), false);
  if (missing == named.end()) return {};
  return fail("no record for task id {}; add a line for it, or one for *", missing - named.begin());
}

std::optional<std::uint32_t> MultiProg::Line::offset_of(std::uint32_t rank) const {
  if (ranks.empty()) return rank;
  std::uint32_t before = 0;
  for (const Range& range : ranks) {
    if (rank >= range.first && rank <= range.last) return before + rank - range.first;
    before += range.last - range.first + 1;
  }
  return std::nullopt;
}

std::vector<std::string> MultiProg::command_of(std::uint32_t rank) const {
  for (const Line& line : lines_) {
    if (const auto offset = line.offset_of(rank))
      return multi_prog_words(line.command, rank, *offset);
  }
  return {};
}

}  // namespace rota::compat
