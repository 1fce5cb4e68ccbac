// The mistakes in options that come from pasting out of a document or from the habits of other
// languages. Each is refused with the corrected line, because guessing could start the wrong job.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/option_parser.h"

namespace rota::client {

// `word` as a shell needs it to be written. Plain words stay as they are.
std::string shell_quoted(std::string_view word);
std::string shell_line(const std::vector<std::string>& words);

// "PROBLEM; write: LINE", where `replacement` stands for `count` words from `first`. A
// directive's first word is its prefix.
Failure slip_at(const std::vector<std::string>& words, std::size_t first, std::size_t count,
                std::string_view problem, std::string_view replacement);

// Typographic dashes and non-breaking spaces, in the word where an option may stand.
Result<void> check_characters(const std::vector<std::string>& words, std::size_t at);

// `--time = 10` and `--mem=4 G`. The option and its value are the words `first` to `last`.
Result<void> check_spacing(const std::vector<std::string>& words, std::size_t first,
                           std::size_t last, const Option& option, std::string_view value);

// `text` with plain spaces for the non-breaking ones.
std::string with_plain_spaces(std::string_view text);

}  // namespace rota::client
