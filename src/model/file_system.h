// What kind of file system a path is on. SQLite's locks and Unix sockets need a local one.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rota {

// Such as "NFS" or "Lustre". Empty for a local file system. A path that does not exist yet is
// judged by its nearest parent that does.
std::optional<std::string_view> network_file_system(std::string path);

}  // namespace rota
