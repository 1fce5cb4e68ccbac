// `rota history --archive`: moves old jobs from the store into a file.
#pragma once

#include <string>

#include "model/time.h"

namespace rota::cli {

// Nothing is removed until the file is whole, on the disk, and read back. If the file is there
// already, with the same `until`, what it holds is removed. Returns the status to exit with.
int archive_history(const std::string& file, Time until, bool json);

}  // namespace rota::cli
