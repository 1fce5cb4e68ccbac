#include "wire/node_messages.h"

#include "wire/versioned.h"

namespace rota::wire {

std::string encode(const FromAgent& message) { return encode_versioned(message); }

Result<FromAgent> decode_from_agent(std::string_view frame) {
  return decode_versioned<FromAgent>(frame);
}

std::string encode(const ToAgent& message) { return encode_versioned(message); }

Result<ToAgent> decode_to_agent(std::string_view frame) { return decode_versioned<ToAgent>(frame); }

}  // namespace rota::wire
