#include "web/percent.h"

#include <charconv>

#include "model/compose.h"
#include "model/text.h"

namespace rota::web {

std::string percent_encoded(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) {
    if (is_letter(byte) || is_digit(byte) ||
        std::string_view{"-._~"}.find(byte) != std::string_view::npos) {
      text += byte;
    } else {
      text += compose("%{:02X}", static_cast<unsigned>(static_cast<unsigned char>(byte)));
    }
  }
  return text;
}

std::string percent_decoded(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    unsigned char value = 0;
    const bool escaped = text.size() >= 3 && text.front() == '%' &&
                         std::from_chars(&text[1], &text[1] + 2, value, 16).ptr == &text[1] + 2;
    bytes += escaped ? static_cast<char>(value) : text.front();
    text.remove_prefix(escaped ? 3 : 1);
  }
  return bytes;
}

}  // namespace rota::web
