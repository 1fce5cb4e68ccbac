// A BMC that speaks IPMI.
#pragma once

#include "provision/power/bmc_link.h"

namespace rota::provision {

std::unique_ptr<BmcLink> link_by_ipmi(BmcAccess access, const std::stop_token& stop);

// From what `ipmitool -v sdr elist` prints, the only listing that gives each sensor's type.
std::vector<Reading> parse_ipmi_sensors(std::string_view listing);

}  // namespace rota::provision
