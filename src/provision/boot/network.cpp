#include "provision/boot/network.h"

#include <arpa/inet.h>

#include "model/text.h"

namespace rota::provision {
namespace {

std::uint32_t mask_bits(const BootSettings& boot) {
  return static_cast<std::uint32_t>(std::uint64_t{UINT32_MAX} << (32 - prefix_length(boot)));
}

std::uint32_t network_bits(const std::string& address, const BootSettings& boot) {
  return ntohl(::inet_addr(address.c_str())) & mask_bits(boot);
}

}  // namespace

std::uint32_t prefix_length(const BootSettings& boot) {
  return static_cast<std::uint32_t>(parse_unsigned(split(boot.subnet, '/').back()).value_or(32));
}

std::string netmask(const BootSettings& boot) {
  const std::uint32_t mask = mask_bits(boot);
  return compose("{}.{}.{}.{}", mask >> 24U, (mask >> 16U) & 255U, (mask >> 8U) & 255U,
                 mask & 255U);
}

std::string head_url(const BootSettings& boot) {
  return compose("http://{}:{}", boot.address, boot.port);
}

Result<void> check_bootable(const Machine& machine, const BootSettings& boot) {
  if (machine.mac.empty() || machine.address.empty()) {
    return fail("it needs a MAC address and an IPv4 address; give them with `rota node set`");
  }
  if (machine.address == boot.address) return fail("it has the head's own address");
  if (network_bits(machine.address, boot) != network_bits(boot.address, boot)) {
    return fail("its address {} is outside {}; change it with `rota node set`", machine.address,
                boot.subnet);
  }
  return {};
}

}  // namespace rota::provision
