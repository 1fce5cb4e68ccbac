// Facts about this host.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/resources.h"

namespace rota::os {

// The CPUs that this process may use, the memory, and the NVIDIA devices.
Resources detect_resources();
// /dev/nvidia0 and so on, by rising number.
std::vector<std::string> gpu_devices();
std::string host_name();
// Differs after every reboot.
std::string boot_id();
// From the kernel's generator.
std::uint64_t random_number();

}  // namespace rota::os
