// The network that machines boot on. The settings must name an interface.
#pragma once

#include <string>

#include "model/boot_settings.h"
#include "model/machine.h"

namespace rota::provision {

std::string netmask(const BootSettings& boot);
// http://ADDRESS:PORT.
std::string head_url(const BootSettings& boot);

// Why the head cannot boot the machine, with the cure.
Result<void> check_bootable(const Machine& machine, const BootSettings& boot);

}  // namespace rota::provision
