#include "model/natural_order.h"

#include <algorithm>
#include <tuple>

namespace rota {
namespace {

// Removes a leading run of digits, or else one character.
std::string_view take_token(std::string_view& text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::string_view token = text.substr(0, std::max<std::size_t>(digits, 1));
  text.remove_prefix(token.size());
  return token;
}

// Any number sorts where '0' does; a longer one is larger.
auto sort_key(std::string_view token) {
  const bool is_number = token.front() >= '0' && token.front() <= '9';
  return std::tuple{is_number ? '0' : token.front(), token.size(), token};
}

}  // namespace

bool naturally_before(std::string_view left, std::string_view right) {
  while (!left.empty() && !right.empty()) {
    const auto left_key = sort_key(take_token(left));
    const auto right_key = sort_key(take_token(right));
    if (left_key != right_key) return left_key < right_key;
  }
  return !right.empty();
}

}  // namespace rota
