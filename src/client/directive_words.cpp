#include "client/directive_words.h"

#include <cctype>
#include <optional>

#include "client/typing_slips.h"
#include "model/text.h"

namespace rota::client {
namespace {

constexpr std::size_t kCurlyBytes = 3;

// 1 or 2 if `text` opens with a single or a double curly quote, else 0.
int curly_kind(std::string_view text) {
  if (text.starts_with("\u2018") || text.starts_with("\u2019")) return 1;
  const bool twofold =
      text.starts_with("\u201C") || text.starts_with("\u201D") || text.starts_with("\u201E");
  return twofold ? 2 : 0;
}

// Where the quote that opens `text` closes. An editor may have curled only one of the pair.
std::size_t closing_quote(std::string_view text, std::size_t opening_bytes) {
  const int kind = curly_kind(text);
  const char straight = kind == 0 ? text[0] : "'\""[kind - 1];
  for (std::size_t at = opening_bytes; at < text.size(); ++at) {
    if (text[at] == straight || (kind != 0 && curly_kind(text.substr(at)) == kind)) return at;
    if (text[at] == '\\' && straight == '"') ++at;
  }
  return std::string_view::npos;
}

void append_quoted(std::string& word, std::string_view quoted, bool escapes) {
  for (std::size_t at = 0; at < quoted.size(); ++at) {
    const std::string_view rest = quoted.substr(at);
    if (escapes && (rest.starts_with("\\\"") || rest.starts_with("\\\\"))) ++at;
    word += quoted[at];
  }
}

class Splitter {
 public:
  Splitter(std::string_view text, std::vector<std::string>& warnings)
      : rest_(text), warnings_(warnings) {}

  // Empty at the end of the line.
  Result<std::optional<std::string>> next_word() {
    rest_ = trim(rest_);
    if (rest_.empty() || rest_[0] == '#') return std::nullopt;
    std::string word;
    while (!rest_.empty() && rest_[0] != ' ' && rest_[0] != '\t') {
      if (auto taken = take_piece(word); !taken) return pass_on(taken);
    }
    return word;
  }

  bool saw_no_break_space() const { return no_break_space_; }

 private:
  Result<void> take_piece(std::string& word) {
    const bool value_begins =
        word.empty() || word.ends_with('=') || (word.size() == 2 && word[0] == '-');
    const bool curly = value_begins && curly_kind(rest_) != 0;
    if (curly || rest_[0] == '"' || rest_[0] == '\'') return take_quoted(word, curly);
    if (rest_[0] == '#') {
      warnings_.push_back(
          compose("'{}' is read as a comment; put a value that has a # in quotes", rest_));
      rest_ = {};
      return {};
    }
    if ((rest_[0] & 0x80) != 0 && with_plain_spaces(rest_.substr(0, 3))[0] == ' ')
      no_break_space_ = true;
    if (rest_[0] == '\\' && rest_.size() > 1) rest_.remove_prefix(1);
    word += rest_[0];
    rest_.remove_prefix(1);
    return {};
  }

  Result<void> take_quoted(std::string& word, bool curly) {
    const std::size_t opening = curly ? kCurlyBytes : 1;
    const std::size_t close = closing_quote(rest_, opening);
    if (close == std::string_view::npos) {
      return fail("the quote at {} is not closed; close it, or put a \\ before it", rest_);
    }
    const std::string_view quoted = rest_.substr(opening, close - opening);
    if (curly)
      warnings_.push_back(compose("curly quotes are read as straight ones: \"{}\"", quoted));
    append_quoted(word, quoted, rest_[0] == '"');
    rest_.remove_prefix(close);
    rest_.remove_prefix(curly_kind(rest_) != 0 ? kCurlyBytes : 1);
    return {};
  }

  std::string_view rest_;
  std::vector<std::string>& warnings_;
  bool no_break_space_ = false;
};

}  // namespace

bool looks_expandable(std::string_view word) {
  if (word.starts_with('~') || word.find("=~") != std::string_view::npos) return true;
  for (std::size_t at = 0; at + 1 < word.size(); ++at) {
    const char next = word[at + 1];
    const bool opens = std::isalnum(static_cast<unsigned char>(next)) != 0 || next == '_' ||
                       next == '{' || next == '(';
    if (word[at] == '$' && opens) return true;
  }
  return false;
}

std::string unexpanded_warning(std::string_view word) {
  return compose("$ and ~ are not expanded in a directive, so '{}' is taken as it stands", word);
}

Result<std::vector<std::string>> split_directive(std::string_view prefix, std::string_view text,
                                                 std::vector<std::string>& warnings) {
  std::vector<std::string> words = {std::string{prefix}};
  Splitter splitter{text, warnings};
  while (true) {
    Result<std::optional<std::string>> next = splitter.next_word();
    if (!next) return pass_on(next);
    if (splitter.saw_no_break_space()) {
      return fail("the line has a non-breaking space; write: {} {}", prefix,
                  trim(with_plain_spaces(text)));
    }
    std::optional<std::string>& word = *next;
    if (!word) return words;
    words.push_back(std::move(*word));
  }
}

}  // namespace rota::client
