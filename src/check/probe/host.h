// What the probe's topics share.
#pragma once

#include "check/probe/question.h"

namespace rota::check::probe {

// Empty if the question has none there.
std::string word(const Question& question, std::size_t index);
// Trimmed. Empty if it cannot be read.
std::string text_in(const std::string& path);
// Sorted. Empty if it cannot be listed.
Words names_in(const std::string& folder);
// All that lies below it and can be listed. Follows no link but `folder` itself.
Words paths_below(const std::string& folder);
// By shell patterns, in which `*` also matches slashes.
bool matches_any(const std::string& path, const Words& patterns);
// Whether `path` is `folder` or lies below it.
bool is_within(std::string_view path, std::string_view folder);
// With links followed, as far as it exists.
std::string real_path(const std::string& path);
// Whether a file system of this type, as /proc/mounts names it, is a server's.
bool is_network_type(std::string_view type);
// The addresses of interfaces that are up, with the interface's name, loopback aside.
Facts own_addresses();

struct Mount {
  std::string source;
  std::string type;
  bool read_only = false;
};
// By mount point; the topmost of each.
std::map<std::string, Mount> mount_table();

}  // namespace rota::check::probe
