// Files that cmake/Embed.cmake has compiled into the program.
#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace rota::web {

struct EmbeddedFile {
  std::string_view name;  // Its path below the folder: "diagram/diagram.js".
  std::string_view bytes;
};

std::span<const EmbeddedFile> page_files();  // src/web/pages
std::span<const EmbeddedFile> api_files();   // openapi.json
std::span<const EmbeddedFile>
report_files();  // Those of the pages that a simulation's report holds.

inline std::optional<std::string_view> find_embedded(std::span<const EmbeddedFile> files,
                                                     std::string_view name) {
  for (const EmbeddedFile& file : files) {
    if (file.name == name) return file.bytes;
  }
  return std::nullopt;
}

}  // namespace rota::web
