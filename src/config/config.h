// The configuration file: TOML in, Settings out.
#pragma once

#include <string>
#include <string_view>

#include "model/settings.h"

namespace rota::config {

// An error starts "FILE:LINE: " and, for an unknown key, names the nearest valid one.
Result<Settings> parse_settings(std::string_view text, const std::string& file_name);
Result<Settings> read_settings(const std::string& path);
// The text alone, for a caller that keeps a copy. `path` may be a pipe.
Result<std::string> read_settings_text(const std::string& path);

}  // namespace rota::config
