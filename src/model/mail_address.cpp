#include "model/mail_address.h"

#include <algorithm>

#include "model/text.h"

namespace rota {

Result<void> check_mail_address(std::string_view address) {
  constexpr std::size_t kLongest = 254;
  const auto is_allowed = [](char letter) {
    return is_letter(letter) || is_digit(letter) ||
           std::string_view{"_-.+=@"}.find(letter) != std::string_view::npos;
  };
  const std::vector<std::string_view> halves = split(address, '@');
  if (address.size() <= kLongest && halves.size() <= 2 && !halves.front().empty() &&
      !halves.back().empty() && !address.starts_with('-') &&
      std::all_of(address.begin(), address.end(), is_allowed)) {
    return {};
  }
  return fail(
      "{} is not a mail address; give one, such as ann@example.org, of letters, digits "
      "and _ - . + =",
      in_quotes(address));
}

}  // namespace rota
