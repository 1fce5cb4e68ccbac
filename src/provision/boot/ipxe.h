// The scripts that iPXE is given. `url` is that of one boot, below which its parts are.
#pragma once

#include <string>

#include "model/boot_settings.h"
#include "model/machine.h"
#include "provision/image/store.h"

namespace rota::provision {

std::string image_script(const Machine& machine, const Image& image, const BootSettings& boot,
                         const std::string& url);
// Its parts are "program", "initrd0", "initrd1" and so on. The program is fetched last.
std::string payload_script(const Machine& machine, const Payload& payload, const std::string& url);
// Shows `cause` on the console, and restarts the machine a little later.
std::string failure_script(const std::string& cause);

}  // namespace rota::provision
