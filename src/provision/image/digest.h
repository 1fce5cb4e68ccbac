// SHA-256, in hexadecimal.
#pragma once

#include <string>
#include <string_view>

#include "provision/image/store.h"

namespace rota::provision {

std::string sha256_of(std::string_view bytes);
Result<StoredFile> measure_file(const std::string& path);

}  // namespace rota::provision
