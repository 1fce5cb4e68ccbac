#include "wire/local_messages.h"

#include "wire/versioned.h"

namespace rota::wire {

std::string encode(const LocalCall& call) { return encode_versioned(call); }

Result<LocalCall> decode_local_call(std::string_view frame) {
  return decode_versioned<LocalCall>(frame);
}

}  // namespace rota::wire
