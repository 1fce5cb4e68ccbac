// For JSON that is too long to be built as a document first.
#pragma once

#include <string>
#include <string_view>

namespace rota::cli {

// Appends a JSON string. Bytes that are not UTF-8 become U+FFFD.
void append_json_text(std::string& json, std::string_view text);
// The printable() form of `text`, as a JSON string.
std::string json_string(std::string_view text);

}  // namespace rota::cli
