// The sections about hardware. Every error starts "LINE: ".
#pragma once

#include "config/values.h"

namespace rota::config {

Result<void> read_boot(const Value& value, Settings& settings);
Result<void> read_power(const Value& value, Settings& settings);
Result<void> read_power_saving(const Value& value, Settings& settings);
Result<void> read_switches(const Value& value, Settings& settings);
Result<void> read_torus(const Value& value, Settings& settings);

}  // namespace rota::config
