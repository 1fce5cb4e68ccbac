// What `rota config check --json` prints: the file's own sections, with the defaults filled in and
// the units in the names.
#pragma once

#include <string>

#include "config/findings.h"
#include "config/slurm/import.h"

namespace rota::cli {

// {"valid": true, "findings": [...], "settings": {...}} or {"valid": false, "error": "..."}, on
// one line.
std::string verdict_json(const Result<Settings>& settings,
                         const std::vector<config::Finding>& findings);

// {"ok": true, "configuration": "...", "notes": [...], "not_needed": [...]} or {"ok": false,
// "error": "..."}, on one line.
std::string import_json(const Result<config::slurm::Imported>& imported);

}  // namespace rota::cli
