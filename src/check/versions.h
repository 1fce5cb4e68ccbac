// Versions as programs print them.
#pragma once

#include <string>
#include <string_view>

namespace rota::check {

// The first digits in `text`, with those that dots join to them. Empty if there are none.
std::string first_version(std::string_view text);
// Number by number; a missing one is 0.
bool is_at_least(std::string_view version, std::string_view least);
// X.Y or X.Y.Z.
bool is_short_version(std::string_view text);

}  // namespace rota::check
