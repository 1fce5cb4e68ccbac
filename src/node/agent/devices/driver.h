// DeviceDriver: how a node's devices are asked and told. Any call may hang, as NVML's do when a GPU
// falls off its bus, so a driver lives only in an errand.
#pragma once

#include <memory>

#include "model/devices.h"

namespace rota::node {

class DeviceDriver {
 public:
  virtual ~DeviceDriver() = default;
  // Without indices. A device that does not answer is Lost, and may lack its id.
  virtual std::vector<DeviceStatus> look() = 0;
  // With only their pids and memory.
  virtual std::vector<DeviceProcess> processes(const DeviceStatus& device) = 0;
  // Activate, Disable or Reset.
  virtual Result<void> control(DeviceAction action, const DeviceStatus& device) = 0;
};

// Null if the node has no libnvidia-ml.so.1.
std::unique_ptr<DeviceDriver> open_nvml();
std::unique_ptr<DeviceDriver> open_declared(DeclaredDevices declared, std::string node_name);

// Takes the NAME=VALUE lines that a site's status command printed. Other lines are passed over.
void read_status_lines(std::string_view text, DeviceStatus& device);

// What `command` printed, if it succeeded. Otherwise the error holds its first line.
Result<std::string> run_device_command(const std::vector<std::string>& command,
                                       std::vector<std::string> variables, Duration patience);

inline constexpr Duration kDeviceControlTime = std::chrono::seconds{90};

}  // namespace rota::node
