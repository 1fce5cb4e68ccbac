// What `rota config check --json` prints: the file's own sections, with the defaults filled in and
// the units in the names.
#pragma once

#include <string>

#include "model/settings.h"

namespace rota::cli {

// {"valid": true, "settings": {...}} or {"valid": false, "error": "..."}, on one line.
std::string verdict_json(const Result<Settings>& settings);

}  // namespace rota::cli
