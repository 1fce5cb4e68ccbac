// `rota boot status`.
#pragma once

#include "provision/site.h"

namespace rota::cli::admin {

// `socket` is the agent's. The result is the exit status, which fails unless machines can boot.
int print_boot_status(const provision::Site& site, const std::string& socket, bool json);

}  // namespace rota::cli::admin
