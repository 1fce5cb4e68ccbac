// XXH3's 128 bits of a file: it tells files apart, and proves nothing against a forger. `rota` may
// not load OpenSSL.
#pragma once

#include <string>

#include "model/result.h"

namespace rota::cli {

// From the start, wherever the descriptor stands. `path` is for the error.
Result<std::string> content_digest(int file, const std::string& path);

}  // namespace rota::cli
