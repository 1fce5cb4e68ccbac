#include "model/text.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <numeric>

#include "model/compose.h"

namespace rota {
namespace {

constexpr std::size_t kLongestQuote = 80;

bool is_space(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }

bool all_digits(std::string_view text) { return std::all_of(text.begin(), text.end(), is_digit); }

// How many insertions, deletions, changes and swaps of neighbours turn one word into the other.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> two_above(to.size() + 1);
  std::vector<std::size_t> above(to.size() + 1);
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t change = from[i - 1] == to[j - 1] ? 0 : 1;
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + change});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

// The length of the UTF-8 character that starts `text`, or 0 if it is malformed or a control.
std::size_t printable_length(std::string_view text) {
  const auto byte = [text](std::size_t index) { return static_cast<unsigned char>(text[index]); };
  if (byte(0) < 0x80) return byte(0) >= 0x20 && byte(0) != 0x7f ? 1 : 0;
  if (byte(0) < 0xc2 || byte(0) > 0xf4) return 0;
  std::size_t length = 2;
  std::uint32_t least = 0xa0;  // Below lie the C1 controls.
  if (byte(0) >= 0xf0) {
    length = 4;
    least = 0x10000;
  } else if (byte(0) >= 0xe0) {
    length = 3;
    least = 0x800;
  }
  if (text.size() < length) return 0;
  std::uint32_t code = byte(0) & (0x7fU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xc0U) != 0x80) return 0;
    code = code << 6U | (byte(i) & 0x3fU);
  }
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  const bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code < least || code > 0x10ffff || surrogate || reorders ? 0 : length;
}

std::string escaped(char letter) {
  switch (letter) {
    case '\n': return "\\n";
    case '\r': return "\\r";
    case '\t': return "\\t";
    default: return compose("\\x{:02x}", static_cast<unsigned char>(letter));
  }
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (true) {
    const std::size_t end = text.find(separator);
    pieces.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::string_view take_while(std::string_view& text, std::string_view wanted) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(wanted));
  text.remove_prefix(taken.size());
  return taken;
}

std::string join(const std::vector<std::string>& words, std::string_view separator) {
  std::string text;
  for (const std::string& word : words) {
    if (&word != &words.front()) text += separator;
    text += word;
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string result{text};
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

std::string upper_case(std::string_view text) {
  std::string result{text};
  for (char& letter : result) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return result;
}

std::optional<std::uint64_t> parse_unsigned(std::string_view text) {
  std::uint64_t value = 0;
  const char* const end = text.data() + text.size();
  const std::from_chars_result read = std::from_chars(text.data(), end, value);
  if (read.ec != std::errc{} || read.ptr != end) return std::nullopt;
  return value;
}

std::optional<std::uint64_t> parse_scaled(std::string_view text, std::uint64_t scale) {
  constexpr std::uint64_t kMost = std::numeric_limits<std::uint64_t>::max();
  const std::size_t point = std::min(text.find('.'), text.size());
  const std::string_view whole = text.substr(0, point);
  const std::string_view fraction = text.substr(std::min(point + 1, text.size()));
  if ((whole.empty() && fraction.empty()) || !all_digits(whole) || !all_digits(fraction)) {
    return std::nullopt;
  }
  // Long multiplication from the last digit is exact, where a double would make 1.1h too long.
  std::uint64_t carry = 0;
  bool inexact = false;
  for (std::size_t i = fraction.size(); i-- > 0;) {
    const std::uint64_t product = static_cast<std::uint64_t>(fraction[i] - '0') * scale + carry;
    inexact = inexact || product % 10 != 0;
    carry = product / 10;
  }
  const std::uint64_t units = whole.empty() ? 0 : parse_unsigned(whole).value_or(kMost);
  if (units >= kMost / scale - 1) return kMost;
  return units * scale + carry + (inexact ? 1 : 0);
}

std::string counted(std::int64_t count, std::string_view noun) {
  return compose("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::optional<std::string> nearest_word(std::string_view word,
                                        const std::vector<std::string>& candidates) {
  if (word.empty() || word.size() > kLongestQuote) return std::nullopt;
  const std::string typed = lower_case(word);
  std::size_t least = std::max<std::size_t>(1, (word.size() + 1) / 3) + 1;
  std::optional<std::string> nearest;
  std::optional<std::string> completion;
  for (const std::string& candidate : candidates) {
    const std::string known = lower_case(candidate);
    const std::size_t distance = edit_distance(typed, known);
    // Words with nothing in common, such as "a" and "b", are not near.
    if (distance < least && distance < std::max(typed.size(), known.size())) {
      least = distance;
      nearest = candidate;
    }
    if (!completion && typed.size() >= 3 && known.starts_with(typed)) completion = candidate;
  }
  return nearest ? nearest : completion;
}

std::string suggestion(std::string_view word, const std::vector<std::string>& candidates) {
  if (const auto nearest = nearest_word(word, candidates)) {
    return compose("; did you mean {}?", *nearest);
  }
  return "; use one of " + join(candidates, ", ");
}

std::string printable(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    if (length == 0) {
      result += escaped(text.front());
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string in_quotes(std::string_view text) {
  if (text.size() <= kLongestQuote) return compose("'{}'", printable(text));
  std::size_t end = 0;
  while (end < kLongestQuote) end += std::max<std::size_t>(printable_length(text.substr(end)), 1);
  return compose("'{}...'", printable(text.substr(0, end)));
}

}  // namespace rota
