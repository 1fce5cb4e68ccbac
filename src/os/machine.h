// Facts about this host.
#pragma once

#include <cstdint>
#include <string>

#include "model/resources.h"

namespace rota::os {

// The CPUs that this process may use, the memory, and the NVIDIA devices.
Resources detect_resources();
std::string host_name();
// Differs after every reboot.
std::string boot_id();
// From the kernel's generator.
std::uint64_t random_number();

}  // namespace rota::os
