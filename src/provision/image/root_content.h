// Reads one file out of an image's root.
#pragma once

#include <string>

#include "provision/image/store.h"

namespace rota::provision {

// `path` is plain, and leads through no link. Unpacks the archive as far as that file.
Result<std::string> read_from_root(const Image& image, const std::string& path);

}  // namespace rota::provision
