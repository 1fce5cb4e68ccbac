// Paths as the submitting process sees them.
#pragma once

#include <string>
#include <string_view>

#include "model/result.h"

namespace rota::client {

Result<std::string> current_directory();
// `path` as seen from the absolute `base`, without `.` parts. `..` stays, because of links.
std::string absolute_path(std::string_view base, std::string_view path);
std::string_view base_name(std::string_view path);

}  // namespace rota::client
