// Splits a directive line into words: quotes and backslashes as in a shell, but nothing is
// expanded.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/result.h"

namespace rota::client {

// `text` follows `prefix` on its line. The first word is `prefix`. Appends to `warnings`.
Result<std::vector<std::string>> split_directive(std::string_view prefix, std::string_view text,
                                                 std::vector<std::string>& warnings);

// Whether a shell would expand a $ or a ~ in it.
bool looks_expandable(std::string_view word);
std::string unexpanded_warning(std::string_view word);

}  // namespace rota::client
