// What `rota config check --json` prints: the file's own sections, with the defaults filled in and
// the units in the names.
#pragma once

#include <string>

#include "config/findings.h"

namespace rota::cli {

// {"valid": true, "findings": [...], "settings": {...}} or {"valid": false, "error": "..."}, on
// one line.
std::string verdict_json(const Result<Settings>& settings,
                         const std::vector<config::Finding>& findings);

}  // namespace rota::cli
