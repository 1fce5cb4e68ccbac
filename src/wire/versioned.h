// Every message starts with one byte: the protocol version of its sender. It changes only when
// adding fields or alternatives is not enough.
#pragma once

#include "model/codec.h"

namespace rota::wire {

inline constexpr std::uint8_t kProtocolVersion = 1;

template <typename Message>
std::string encode_versioned(const Message& message) {
  codec::Writer out;
  out.natural(kProtocolVersion);
  codec::write(out, message);
  return out.take();
}

template <typename Message>
Result<Message> decode_versioned(std::string_view frame) {
  if (frame.empty()) return fail("the message is empty");
  const auto version = static_cast<std::uint8_t>(frame.front());
  if (version != kProtocolVersion) {
    return fail(
        "the message is in protocol version {} and this program speaks version {}; "
        "install the same release of Rota on both sides",
        version, kProtocolVersion);
  }
  return codec::decode<Message>(frame.substr(1));
}

}  // namespace rota::wire
