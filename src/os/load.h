// How busy this host is.
#pragma once

#include <optional>

#include "model/node.h"

namespace rota::os {

// Empty if /proc does not say. Its time is left to the caller.
std::optional<NodeLoad> measure_load();

}  // namespace rota::os
