// The options of `rota run` that look into the ranks.
#pragma once

#include <string>

namespace rota::cli {

struct InspectOptions {
  bool debug = false;
  bool profile = false;
  std::string profile_file;  // For JSON.

  bool profiles() const { return profile || !profile_file.empty(); }
  bool any() const { return debug || profiles(); }
};

}  // namespace rota::cli
