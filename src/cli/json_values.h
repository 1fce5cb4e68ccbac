// What the files that print JSON share. Only sources include this header, since it is heavy.
#pragma once

// Streams would add their start-up cost to every command.
#define JSON_NO_IO
#include <nlohmann/json.hpp>

#include "model/time_text.h"

namespace rota::cli {

using Json = nlohmann::ordered_json;

// One line. Bytes that are not UTF-8 become U+FFFD.
inline std::string text_of(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

inline Json time_or_null(std::optional<Time> time) {
  return time ? Json(format_rfc3339(*time)) : Json();
}
inline Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }
inline double seconds(Duration duration) { return std::chrono::duration<double>{duration}.count(); }

template <typename Number>
Json number_or_null(std::optional<Number> value) {
  return value ? Json(*value) : Json();
}

}  // namespace rota::cli
