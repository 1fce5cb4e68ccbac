// Rules that cannot all hold. A file with one is not loaded.
#pragma once

#include "model/settings.h"

namespace rota::config {

// The error starts "LINE: ", and is the one that stands first in the file.
Result<void> refuse_contradictions(const Settings& settings);

}  // namespace rota::config
