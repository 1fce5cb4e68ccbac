// Small string helpers that every folder shares.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rota {

// Without leading and trailing ASCII white space.
std::string_view trim(std::string_view text);
// Keeps empty pieces; an empty text gives one empty piece.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& words, std::string_view separator);
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);

// Decimal digits and nothing else. Empty on overflow.
std::optional<std::uint64_t> parse_unsigned(std::string_view text);

// "1 node", "2 nodes".
std::string counted(std::int64_t count, std::string_view noun);

// The candidate that `word` is probably a misspelling of.
std::optional<std::string> nearest_word(std::string_view word,
                                        const std::vector<std::string>& candidates);

// With control characters escaped, so that a user's text cannot steer a terminal or forge a line.
std::string printable(std::string_view text);
// printable(), in single quotes and cut short if it is long: how an error names its input.
std::string in_quotes(std::string_view text);

// A decimal such as 12 or 1.5, times `scale`, rounded up. Saturates rather than overflows.
std::optional<std::uint64_t> parse_scaled(std::string_view text, std::uint64_t scale);

// "; did you mean X?" if `word` is near a candidate, else "; use one of X, Y, Z".
std::string suggestion(std::string_view word, const std::vector<std::string>& candidates);

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
inline bool is_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}
// Removes and returns the leading characters of `text` that are among `wanted`.
std::string_view take_while(std::string_view& text, std::string_view wanted);

}  // namespace rota
