#include "client/paths.h"

#include <unistd.h>

#include <array>
#include <climits>

#include "model/text.h"

namespace rota::client {

Result<std::string> current_directory() {
  std::array<char, PATH_MAX> path{};
  if (::getcwd(path.data(), path.size()) != nullptr) return path.data();
  return fail("the current folder no longer exists; change to another, or name one with -D");
}

std::string absolute_path(std::string_view base, std::string_view path) {
  std::string result{path.starts_with('/') || base == "/" ? "" : base};
  for (const std::string_view part : split(path, '/')) {
    if (!part.empty() && part != ".") result.append("/").append(part);
  }
  return result.empty() ? "/" : result;
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace rota::client
