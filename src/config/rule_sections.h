// The sections that say who may have what, in which order, and at what cost. Every error starts
// "LINE: ". Only this folder's sources include this header.
#pragma once

#include "config/values.h"

namespace rota::config {

Result<void> read_groups(const Value& value, Settings& settings);
Result<void> read_periods(const Value& value, Settings& settings);
Result<void> read_rights(const Value& value, Settings& settings);
Result<void> read_projects(const Value& value, Settings& settings);

// Gives `during` and `hours` their meaning, once every period is known. For each period that they
// name it adds a line such as "queues.night.hours.off_peak".
Result<void> resolve_hours(const toml::table& root, Settings& settings);

}  // namespace rota::config
