// JSON for the server's own answers. Only sources include this header, since it is heavy.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace rota::web {

using Json = nlohmann::ordered_json;

// One line. Bytes that are not UTF-8 become U+FFFD.
inline std::string json_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace rota::web
