// Paths as users and archives write them, judged by their letters alone.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/text.h"

namespace rota {

// Without empty and `.` parts, and so without a leading slash. Nothing if it has a `..`.
inline std::optional<std::string> downward_path(std::string_view path) {
  std::vector<std::string> parts;
  for (const std::string_view part : split(path, '/')) {
    if (part == "..") return std::nullopt;
    if (!part.empty() && part != ".") parts.emplace_back(part);
  }
  return join(parts, "/");
}

}  // namespace rota
