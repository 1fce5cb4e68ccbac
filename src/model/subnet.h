// Subnets, written as 10.1.0.0/16 or fd00:1::/64.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rota {

// 16 for 10.1.0.0/16. The subnet must be well formed.
std::uint32_t prefix_length(std::string_view subnet);
// False if either is malformed.
bool is_in_subnet(const std::string& address, const std::string& subnet);

}  // namespace rota
