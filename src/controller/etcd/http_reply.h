// An HTTP/1.1 response, as etcd sends them: with a length, or in chunks.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/result.h"

namespace rota::etcd {

struct HttpReply {
  std::uint64_t status = 0;
  std::string body;
};

// Empty if `bytes` are only the start of one.
Result<std::optional<HttpReply>> parse_http_reply(std::string_view bytes);

}  // namespace rota::etcd
