#pragma once

#include <string_view>

namespace rota {

// Orders host names as people do: n2 before n10.
bool naturally_before(std::string_view left, std::string_view right);

}  // namespace rota
