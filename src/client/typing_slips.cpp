#include "client/typing_slips.h"

#include <algorithm>
#include <array>

#include "model/text.h"

namespace rota::client {
namespace {

// Hyphen, non-breaking hyphen, figure dash, en dash, em dash and minus sign.
constexpr std::array<std::string_view, 6> kDashes = {"\u2010", "\u2011", "\u2012",
                                                     "\u2013", "\u2014", "\u2212"};
constexpr std::string_view kNoBreakSpace = "\u00A0";
constexpr std::string_view kNarrowNoBreakSpace = "\u202F";

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos;
       at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

// The option that `word` was before its dashes were made typographic, or else `word`.
std::string with_plain_dashes(const std::string& word) {
  const std::size_t equals = std::min(word.find('='), word.size());
  std::string name = word.substr(0, equals);
  for (const std::string_view dash : kDashes) name = replace_all(std::move(name), dash, "-");
  const bool changed = name.size() != equals;
  const bool attached_value = word.size() > 1 && word[0] == '-' && word[1] > '-';
  if (!changed || attached_value || !name.starts_with('-')) return word;
  name.erase(0, name.find_first_not_of('-'));
  const bool letter = name.size() == 1 || (name.size() > 1 && name[1] >= '0' && name[1] <= '9');
  return (letter ? "-" : "--") + name + word.substr(equals);
}

bool is_size_unit(std::string_view word) {
  const std::string unit = lower_case(word);
  if (unit.empty() || std::string_view{"kmgt"}.find(unit[0]) == std::string_view::npos) {
    return false;
  }
  return unit.size() == 1 || unit.substr(1) == "b" || unit.substr(1) == "ib";
}

}  // namespace

std::string shell_quoted(std::string_view word) {
  const auto plain = [](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           (letter >= '0' && letter <= '9') ||
           std::string_view{"_-+=%@:,./"}.find(letter) != std::string_view::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), plain)) return std::string{word};
  return compose("'{}'", replace_all(std::string{word}, "'", "'\\''"));
}

std::string shell_line(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + shell_quoted(word);
  return line;
}

Failure slip_at(const std::vector<std::string>& words, std::size_t first, std::size_t count,
                std::string_view problem, std::string_view replacement) {
  std::vector<std::string> line;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (at == first || (at == 0 && words[0].starts_with('#'))) {
      line.emplace_back(at == first ? replacement : words[0]);
    } else if (at < first || at >= first + count) {
      line.push_back(shell_quoted(with_plain_dashes(words[at])));
    }
  }
  return fail("{}; write: {}", problem, join(line, " "));
}

std::string with_plain_spaces(std::string_view text) {
  return replace_all(replace_all(std::string{text}, kNoBreakSpace, " "), kNarrowNoBreakSpace, " ");
}

Result<void> check_characters(const std::vector<std::string>& words, std::size_t at) {
  const std::string& word = words[at];
  if (std::all_of(word.begin(), word.end(), [](char byte) { return (byte & 0x80) == 0; })) {
    return {};
  }
  // Free text, such as a --comment, may hold any character after its '='.
  const std::string name = word.substr(0, word.find('='));
  const std::string spaced = with_plain_spaces(name);
  if (spaced != name && trim(spaced).starts_with('-')) {
    return slip_at(words, at, 1, "there is a non-breaking space among the options",
                   trim(with_plain_spaces(word)));
  }
  if (const std::string plain = with_plain_dashes(word); plain != word) {
    return slip_at(words, at, 1, compose("'{}' has a typographic dash", word), shell_quoted(plain));
  }
  return {};
}

Result<void> check_spacing(const std::vector<std::string>& words, std::size_t first,
                           std::size_t last, const Option& option, std::string_view value) {
  const std::string_view next = last + 1 < words.size() ? words[last + 1] : std::string_view{};
  const auto corrected = [&](std::size_t end, std::string_view problem, std::string_view text) {
    return slip_at(words, first, end - first + 1, problem,
                   option.name.empty() ? compose("-{} {}", option.letter, shell_quoted(text))
                                       : compose("--{}={}", option.name, shell_quoted(text)));
  };
  constexpr std::string_view kSpacedEquals = "an option takes no spaces around its '='";
  if (last > first && value == "=") return corrected(last + 1, kSpacedEquals, next);
  if (last > first && value.starts_with('=')) {
    return corrected(last, kSpacedEquals, value.substr(1));
  }
  // `--export= job.sh` may mean an empty value, but a number is no script.
  if (last == first && value.empty() && !next.empty() && next[0] >= '0' && next[0] <= '9' &&
      next.find('.') == std::string_view::npos) {
    return corrected(last + 1, kSpacedEquals, next);
  }
  if (option.value == "SIZE" && !value.empty() && value.back() >= '0' && value.back() <= '9' &&
      is_size_unit(next)) {
    return corrected(last + 1, "a size takes no space before its unit",
                     compose("{}{}", value, next));
  }
  return {};
}

}  // namespace rota::client
