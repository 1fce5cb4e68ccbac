// The settings of boot, power and wiring, as JSON.
#pragma once

#include "cli/tools/setting_values.h"
#include "model/settings.h"

namespace rota::cli {

// Adds only the sections that the file has.
void add_hardware(SettingsJson& all, const Settings& settings);

}  // namespace rota::cli
