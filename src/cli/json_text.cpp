#include "cli/json_text.h"

#include <algorithm>

#include "cli/json_values.h"
#include "model/text.h"

namespace rota::cli {

void append_json_text(std::string& json, std::string_view text) {
  const auto is_plain = [](char letter) {
    return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
  };
  if (std::ranges::all_of(text, is_plain)) {
    json.append(1, '"').append(text).append(1, '"');
  } else {
    json += text_of(Json(text));
  }
}

std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : printable(text)) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

}  // namespace rota::cli
