#include "wire/requests.h"

#include "wire/versioned.h"

namespace rota::wire {

std::string encode(const Request& request) { return encode_versioned(request); }

Result<Request> decode_request(std::string_view frame) { return decode_versioned<Request>(frame); }

std::string encode(const Response& response) { return encode_versioned(response); }

Result<Response> decode_response(std::string_view frame) {
  return decode_versioned<Response>(frame);
}

}  // namespace rota::wire
