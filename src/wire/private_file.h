// Small files that hold secrets.
#pragma once

#include <string>
#include <string_view>

#include "model/result.h"

namespace rota::wire {

// Replaces `path` in one step with a file of mode 0600. It does not wait for the disk.
Result<void> write_private_file(const std::string& path, std::string_view content);
// The same, and once it returns a power cut loses nothing.
Result<void> store_private_file(const std::string& path, std::string_view content);
Result<std::string> read_private_file(const std::string& path);
// With mode 0700, if it is missing and its parent exists.
Result<void> make_private_folder(const std::string& path);

}  // namespace rota::wire
