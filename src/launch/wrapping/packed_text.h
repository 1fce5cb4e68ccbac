// A record as one word of hexadecimal digits, for a command line or a line of output.
#pragma once

#include "model/codec.h"

namespace rota::launch {

std::string hex_digits(std::string_view bytes);
Result<std::string> from_hex_digits(std::string_view digits);

template <typename T>
std::string pack_as_text(const T& value) {
  return hex_digits(codec::encode(value));
}

template <typename T>
Result<T> unpack_text(std::string_view text) {
  const Result<std::string> bytes = from_hex_digits(text);
  if (!bytes) return pass_on(bytes);
  return codec::decode<T>(*bytes);
}

}  // namespace rota::launch
