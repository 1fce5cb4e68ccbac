#pragma once

#include <string>
#include <string_view>

#include "model/result.h"

namespace rota::wire {

// Replaces `path` in one step with a file of mode 0600. It does not wait for the disk.
Result<void> write_private_file(const std::string& path, std::string_view content);

}  // namespace rota::wire
