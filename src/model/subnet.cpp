#include "model/subnet.h"

#include <arpa/inet.h>

#include <array>

#include "model/text.h"

namespace rota {

std::uint32_t prefix_length(std::string_view subnet) {
  return static_cast<std::uint32_t>(parse_unsigned(split(subnet, '/').back()).value_or(32));
}

bool is_in_subnet(const std::string& address, const std::string& subnet) {
  const std::size_t slash = subnet.find('/');
  if (slash == std::string::npos) return false;
  const int family = subnet.find(':') == std::string::npos ? AF_INET : AF_INET6;
  const std::uint64_t bits = parse_unsigned(subnet.substr(slash + 1)).value_or(UINT64_MAX);
  std::array<std::uint8_t, sizeof(in6_addr)> host{};
  std::array<std::uint8_t, sizeof(in6_addr)> network{};
  if (bits > (family == AF_INET ? 32U : 128U) ||
      ::inet_pton(family, address.c_str(), host.data()) != 1 ||
      ::inet_pton(family, subnet.substr(0, slash).c_str(), network.data()) != 1) {
    return false;
  }
  for (std::size_t bit = 0; bit < bits; ++bit) {
    const unsigned difference = host.at(bit / 8) ^ network.at(bit / 8);
    if ((difference & (0x80U >> (bit % 8))) != 0) return false;
  }
  return true;
}

}  // namespace rota
