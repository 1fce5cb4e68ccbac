// Questions to the file system, for the folders that may not use os/.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rota {

// Such as "NFS" or "Lustre". Empty for a local file system, which SQLite's locks and Unix sockets
// need. A path that does not exist yet is judged by its nearest parent that does.
std::optional<std::string_view> network_file_system(std::string path);

// What a shell's pattern matches, in order.
std::vector<std::string> matching_paths(const std::string& pattern);

}  // namespace rota
