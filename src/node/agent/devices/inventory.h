// DeviceInventory: the devices that a node has had since it booted, and the work that looks at them
// or carries out an order.
//
// Invariants:
//  - A device's index is its place in the list. One that vanishes keeps it, as Lost, so the indices
//    of running jobs stay good.
//  - Ids are not empty, and differ.
#pragma once

#include "node/agent/devices/driver.h"

namespace rota::node {

struct DeviceInventory {
  std::string boot;                         // In which the list was made. Empty asks for a new one.
  std::optional<DeclaredDevices> declared;  // Otherwise they are NVIDIA's.
  bool by_nvml = false;
  std::vector<DeviceStatus> devices;
  ROTA_FIELDS(boot, declared, by_nvml, devices)

  // Takes in what a driver has just seen, in the boot `now`.
  void merge(std::vector<DeviceStatus> seen, const std::string& now, const std::string& node_name);
};

// For an errand. Returns the inventory as it is after the order, with the processes that the order
// may see. With no order it only looks.
Result<DeviceInventory> attend_to_devices(DeviceInventory inventory,
                                          const std::optional<DeviceOrder>& order,
                                          const std::string& node_name);

}  // namespace rota::node
