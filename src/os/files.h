// Whole files and folders. Every error names the path.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "os/descriptor.h"

namespace rota::os {

// `flags` are open()'s.
Result<Descriptor> open_file(const std::string& path, int flags, mode_t mode = 0666);
Result<std::string> read_file(const std::string& path);
Result<void> write_file(const std::string& path, std::string_view bytes, mode_t mode = 0666);
// Readers see the old content or the new, also after a power cut.
Result<void> replace_file(const std::string& path, std::string_view bytes, mode_t mode = 0666);
// Puts a file or a folder's entries on the disk.
Result<void> sync_path(const std::string& path);
// A file that lives in memory until its last descriptor closes.
Result<Descriptor> memory_file(const char* name);
// A file without a name on the file system of `directory`.
Result<Descriptor> unnamed_file(const std::string& directory);

// With its parents. One that exists is left as it is.
Result<void> make_directories(const std::string& path, mode_t mode = 0777);
// Names, without "." and "..", in no order.
Result<std::vector<std::string>> list_directory(const std::string& path);

// Held until the descriptor closes or the process dies. WrongState if another process holds it.
Result<Descriptor> lock_file(const std::string& path);

// What is before the last slash: "." if there is none.
std::string parent_path(std::string_view path);
Result<std::string> absolute_path(const std::string& path);
// What a symbolic link holds.
Result<std::string> read_link(const std::string& path);
// The path of `name` in the folder of the running program.
Result<std::string> program_beside_this(std::string_view name);

}  // namespace rota::os
