#include "node/agent/site_files.h"

#include "os/files.h"

namespace rota::node {
namespace {

Result<void> update(const std::string& path, const std::string& content, mode_t mode) {
  if (os::read_file(path) == content) return {};
  return os::replace_file(path, content, mode);
}

}  // namespace

std::optional<wire::Configure> read_site_files(const std::string& directory) {
  Result<wire::ToAgent> message =
      os::read_file(directory + "/site").and_then(wire::decode_to_agent);
  auto* configuration = message ? std::get_if<wire::Configure>(&*message) : nullptr;
  if (configuration == nullptr) return std::nullopt;
  return std::move(*configuration);
}

Result<void> write_site_files(const std::string& directory, const wire::Configure& configuration) {
  const std::string site = wire::encode(wire::ToAgent{configuration});
  // `rota up` should not wait for the disk, and a torn file reads as none.
  if (configuration.personal) return os::write_file(directory + "/site", site, 0600);
  std::string admins;
  for (const std::string& admin : configuration.site.admins) admins += admin + '\n';
  Result<void> written = update(directory + "/admins", admins, 0644);
  if (!written) return written;
  return update(directory + "/site", site, 0600);
}

}  // namespace rota::node
