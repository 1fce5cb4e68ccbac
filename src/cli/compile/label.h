// The object file that labels a program: an ELF note for each library that -N named. A note is kept
// by strip and by --gc-sections, and any linker takes an object.
#pragma once

#include "cli/compile/libraries.h"

namespace rota::cli::compile {

// Returns its path, in `folder`. `compiler` has the words that choose the machine.
Result<std::string> make_label(const std::vector<Library>& libraries,
                               const std::vector<std::string>& compiler, const std::string& folder);

}  // namespace rota::cli::compile
