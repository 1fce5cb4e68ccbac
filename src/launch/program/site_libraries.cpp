#include "launch/program/site_libraries.h"

#include <unistd.h>

#include <cerrno>

#include "model/codec.h"
#include "os/files.h"

namespace rota::launch {
namespace {

std::string libraries_file(const std::string& agent_socket) {
  return os::parent_path(agent_socket) + "/libraries";
}

}  // namespace

Result<void> publish_site_libraries(const std::string& agent_socket,
                                    const std::vector<SiteLibrary>& libraries) {
  const std::string path = libraries_file(agent_socket);
  if (libraries.empty()) {
    if (::unlink(path.c_str()) != 0 && errno != ENOENT) return fail_errno("cannot remove " + path);
    return {};
  }
  const std::string bytes = codec::encode(libraries);
  if (os::read_file(path) == bytes) return {};
  return os::replace_file(path, bytes, 0644);
}

std::vector<SiteLibrary> read_site_libraries(const std::string& agent_socket) {
  if (agent_socket.empty()) return {};
  const Result<std::string> bytes = os::read_file(libraries_file(agent_socket));
  if (!bytes) return {};
  return codec::decode<std::vector<SiteLibrary>>(*bytes).value_or(std::vector<SiteLibrary>{});
}

}  // namespace rota::launch
