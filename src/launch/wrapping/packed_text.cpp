#include "launch/wrapping/packed_text.h"

namespace rota::launch {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";

}  // namespace

std::string hex_digits(std::string_view bytes) {
  std::string digits;
  for (const char byte : bytes) {
    digits += kHexDigits[static_cast<std::uint8_t>(byte) >> 4U];
    digits += kHexDigits[static_cast<std::uint8_t>(byte) & 15U];
  }
  return digits;
}

Result<std::string> from_hex_digits(std::string_view digits) {
  if (digits.size() % 2 != 0 || digits.find_first_not_of(kHexDigits) != std::string_view::npos) {
    return fail("it is not a packed record");
  }
  std::string bytes;
  for (std::size_t at = 0; at < digits.size(); at += 2) {
    bytes += static_cast<char>(kHexDigits.find(digits[at]) << 4U | kHexDigits.find(digits[at + 1]));
  }
  return bytes;
}

}  // namespace rota::launch
