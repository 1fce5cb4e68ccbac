// What `rota sync` and its far side, `rota sync --receive`, say to each other.
//
// The far side's input is a frame for each entry, the file's bytes after it if `has_content`, and
// an empty frame at the end. A folder comes before what it holds. The output is a line for each
// entry that differs.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/result.h"

namespace rota::cli {

enum class SyncKind : std::uint8_t { File, Folder, Link };

struct SyncEntry {
  std::uint32_t index = 0;
  std::string path;  // On the far side, and absolute.
  SyncKind kind{};
  std::uint32_t mode = 0;
  std::uint32_t uid = 0;
  std::uint32_t gid = 0;
  std::int64_t modified = 0;  // Seconds, and the next is what is left.
  std::int64_t modified_nanoseconds = 0;
  std::uint64_t size = 0;
  std::string content;       // A file's digest, or a link's text.
  bool any_will_do = false;  // A folder that is there keeps its mode and owner.
  bool has_content = false;
  bool leads_to_file = false;  // It is a file, or a link that leads to one on the near side.
  ROTA_FIELDS(index, path, kind, mode, uid, gid, modified, modified_nanoseconds, size, content,
              any_will_do, has_content, leads_to_file)
};

enum class SyncChange : std::uint8_t { None, Create, Update, Attributes, Failed };
std::string name_of(SyncChange change);

struct SyncFinding {
  std::uint32_t index = 0;
  SyncChange change{};
  std::string error;
};
std::string format_finding(const SyncFinding& finding);
std::optional<SyncFinding> parse_finding(std::string_view line);

}  // namespace rota::cli
