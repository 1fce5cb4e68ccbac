// A BMC that speaks Redfish.
#pragma once

#include "provision/power/bmc_link.h"

namespace rota::provision {

class RedfishClient;

std::unique_ptr<BmcLink> link_by_redfish(BmcAccess access, const std::stop_token& stop);

// From Thermal and Power where the chassis has them, since that takes two requests. Else from
// Sensors and PowerSubsystem, which replace them, and take one request for each sensor.
Result<std::vector<Reading>> read_redfish_chassis(RedfishClient& client, const std::string& path);

}  // namespace rota::provision
