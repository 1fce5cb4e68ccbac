#include "provision/boot/network.h"

#include "model/machine_text.h"
#include "model/subnet.h"

namespace rota::provision {

std::string netmask(const BootSettings& boot) {
  const std::uint32_t host_bits = 32 - prefix_length(boot.subnet);
  return format_ipv4(static_cast<std::uint32_t>(std::uint64_t{UINT32_MAX} << host_bits));
}

std::string head_url(const BootSettings& boot) {
  return compose("http://{}:{}", boot.address, boot.port);
}

Result<void> check_bootable(const Machine& machine, const BootSettings& boot) {
  if (machine.mac.empty() || machine.address.empty()) {
    return fail("it needs a MAC address and an IPv4 address; give them with `rota node set`");
  }
  if (machine.address == boot.address) return fail("it has the head's own address");
  if (!is_in_subnet(machine.address, boot.subnet)) {
    return fail("its address {} is outside {}; change it with `rota node set`", machine.address,
                boot.subnet);
  }
  return {};
}

}  // namespace rota::provision
