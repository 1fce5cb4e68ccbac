// The libraries that -N can name: those built in, which are looked for on this host at each call so
// that a loaded module counts, and the site's, which win over them.
#pragma once

#include "cli/compile/compiler_line.h"
#include "cli/compile/library_flags.h"
#include "model/site.h"

namespace rota::cli::compile {

struct Library {
  std::string name;
  std::string description;
  bool communicates = false;  // An MPI or PVM.
  std::optional<SiteLibrary> site;
};

std::vector<Library> known_libraries(const std::vector<SiteLibrary>& site);

struct LibraryQuery {
  Language language{};
  std::vector<std::string> compiler;
  bool is_static = false;
};

// An error says what to install.
Result<LibraryFlags> find_library(const Library& library, const LibraryQuery& query);

}  // namespace rota::cli::compile
