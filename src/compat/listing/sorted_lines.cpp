#include "compat/listing/sorted_lines.h"

#include <algorithm>

#include "cli/output.h"
#include "model/text.h"

namespace rota::compat::listing {

Result<std::vector<SortTerm>> parse_order(std::string_view text, const Catalog& catalog) {
  std::vector<SortTerm> order;
  for (std::string_view piece : split(text, ',')) {
    while (!piece.empty()) {
      const std::string_view signs = take_while(piece, "+-#");
      SortTerm term{.field = catalog.find(piece),
                    .descending = signs.find('-') != std::string_view::npos,
                    .as_configured = signs.find('#') != std::string_view::npos};
      const std::string_view taken = term.field == nullptr ? piece.substr(0, 1) : piece;
      if (term.field == nullptr && !piece.empty()) term.field = catalog.find(piece.front());
      if (term.field == nullptr) {
        return fail("Invalid sort specification: {} (--helpformat lists the fields)", taken);
      }
      piece.remove_prefix(taken.size());
      // A repeat decides nothing, and would only lengthen every key.
      if (std::ranges::find(order, term.field, &SortTerm::field) == order.end()) {
        order.push_back(term);
      }
    }
  }
  return order;
}

void SortedLines::add_number(std::int64_t number) {
  const std::uint64_t bits = static_cast<std::uint64_t>(number) ^ (std::uint64_t{1} << 63U);
  for (unsigned shift = 64; shift != 0; shift -= 8) text_ += static_cast<char>(bits >> (shift - 8));
}

void SortedLines::add_words(std::string_view words, bool by_bytes) {
  while (!by_bytes && !words.empty()) {
    // A number is led by its length, so that the shorter is the smaller.
    const std::string_view digits = take_while(words, "0123456789");
    if (digits.empty()) {
      if (words.front() != '[') text_ += words.front();
      words.remove_prefix(1);
    } else {
      text_.append({'0', static_cast<char>(std::min<std::size_t>(digits.size(), 127))});
      text_ += digits;
    }
  }
  text_.append(words).push_back('\0');
}

void SortedLines::invert(std::size_t from) {
  for (char& byte : std::span{text_}.subspan(from)) {
    byte = static_cast<char>(~static_cast<unsigned char>(byte));
  }
}

void SortedLines::print() {
  const std::string_view text = text_;
  const auto key = [text](const Line& line) {
    return text.substr(line.key, line.begin - line.key);
  };
  if (!std::ranges::is_sorted(lines_, {}, key)) std::ranges::stable_sort(lines_, {}, key);
  for (const Line& line : lines_) cli::print(text.substr(line.begin, line.end - line.begin));
}

}  // namespace rota::compat::listing
