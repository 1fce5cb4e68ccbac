// Outline: what the layers must know of an image's root, so that a boot need not unpack it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "provision/image/layers.h"

namespace rota::provision {

inline constexpr const char* kOutlineName = "outline";

// Without "." and needless slashes, the first among them. A ".." is refused.
Result<std::string> plain_path(std::string_view path);

struct Outline {
  struct Entry {
    std::string path;
    EntryType type = EntryType::File;  // Also for a device or a pipe.
    std::uint32_t mode = 0755;
    std::uint32_t group = 0;
    std::string content;  // A link's target, or the text of a file that keeps_text() names.
    ROTA_FIELDS(path, type, mode, group, content)
  };
  std::vector<Entry> entries;  // By path.
  ROTA_FIELDS(entries)

  // Whether the built-in layer adds to this file, instead of replacing it.
  static bool keeps_text(std::string_view path);

  const Entry* find(std::string_view path) const;
  // Empty if there is no such file.
  std::string text_of(std::string_view path) const;
  // Where a path leads, by the links among its folders; with `last`, by a link at its end too.
  std::string follow(std::string_view path, bool last) const;
  bool has(std::string_view path) const { return find(follow(path, true)) != nullptr; }
};

Result<Outline> read_outline(const Image& image);

}  // namespace rota::provision
