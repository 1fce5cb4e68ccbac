// The second initrd of a boot: the node's scripts, and the settings that they read.
#pragma once

#include <map>
#include <string>

#include "model/result.h"

namespace rota::provision {

// A cpio archive, compressed by zstd. `variables` are for the shell, and may hold any text.
Result<std::string> make_second_initrd(const std::map<std::string, std::string>& variables);

}  // namespace rota::provision
