#include "provision/power/bmc_link.h"

#include "model/machine_text.h"
#include "provision/power/ipmi.h"
#include "provision/power/redfish.h"

namespace rota::provision {

std::string BmcAccess::where() const { return "the BMC " + format_bmc(bmc); }

std::string BmcAccess::without_password(std::string text) const {
  constexpr std::string_view kMask = "***";
  for (std::size_t at = text.find(password); at != std::string::npos && !password.empty();
       at = text.find(password, at + kMask.size())) {
    text.replace(at, password.size(), kMask);
  }
  return text;
}

Result<BmcAccess> bmc_access(const Machine& machine, const PowerSettings& power,
                             const Result<Passwords>& passwords) {
  if (machine.bmc.protocol == BmcProtocol::None) {
    return fail(ErrorKind::NotFound, "it has no BMC; give it one with `rota node set {} --bmc URL`",
                machine.name);
  }
  if (!passwords) return pass_on(passwords);
  Result<std::string> password = passwords->of(machine.name);
  if (!password) return pass_on(password);
  BmcAccess access{.bmc = machine.bmc,
                   .password = std::move(*password),
                   .timeout = power.timeout,
                   .cipher_suite = power.cipher_suite,
                   .authority = power.authority,
                   .check_certificate = power.check_certificates};
  if (access.bmc.user.empty()) access.bmc.user = power.user;
  access.bmc.port = bmc_port(access.bmc);
  if (power.pins.contains(machine.name)) access.pin = power.pins.at(machine.name);
  return access;
}

std::unique_ptr<BmcLink> link_to_bmc(BmcAccess access, const std::stop_token& stop) {
  if (access.bmc.protocol == BmcProtocol::Ipmi) return link_by_ipmi(std::move(access), stop);
  return link_by_redfish(std::move(access), stop);
}

}  // namespace rota::provision
