// The words for devices' states and for orders to them.
#pragma once

#include "model/devices.h"

namespace rota {

std::string_view readiness_name(Readiness readiness);
std::string_view device_action_name(DeviceAction action);
Result<DeviceAction> parse_device_action(std::string_view text);

}  // namespace rota
