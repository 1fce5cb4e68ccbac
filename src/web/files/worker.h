// The child that does one thing to the files in a user's home, as that user.
//
//   list PATH AFTER       prints the listing as JSON
//   read PATH             prints the size, a line end, and that many bytes
//   write PATH MODE       prints a line once it is ready, takes pieces, and prints the entry
//   make-folder PATH      prints the entry
//   remove PATH [tree]
//
// A piece is a std::uint32_t and that many bytes. Only an empty piece ends the file, so one that
// is cut short for any reason is never taken for whole.
#pragma once

#include <string>
#include <vector>

#include "model/result.h"

namespace rota::web {

inline constexpr const char* kFileWorker = "file-worker";  // Its subcommand of rota-web.
inline constexpr std::size_t kMostListedFiles = 10'000;    // In one answer.

// Uses stdin, stdout and $HOME.
Result<void> work_on_file(const std::vector<std::string>& arguments);

}  // namespace rota::web
