// LibraryFlags: what a library adds to a compiler's line, and how other tools' answers become that.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rota::cli::compile {

struct LibraryFlags {
  std::vector<std::string> compile;
  std::vector<std::string> link;

  void append(const LibraryFlags& more);
  // The text of the first `header` in its -I folders. Empty if there is none.
  std::string header_text(const std::string& header) const;
};

// From a line of shell words. Only what finds and names the library is kept: the compiler, and how
// the library's packager happened to optimise, are left out. A folder that the loader does not
// search is written into the program.
LibraryFlags sort_flags(std::string_view line);

// Empty if pkg-config does not know it.
std::optional<LibraryFlags> ask_pkg_config(const std::string& package, bool is_static);

}  // namespace rota::cli::compile
