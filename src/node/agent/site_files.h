// What the controller last told this agent about the site, kept in the agent's folder: `site` for
// the next agent, which may start while the controller is away, and `admins` for the PAM module.
#pragma once

#include <optional>
#include <string>

#include "wire/node_messages.h"

namespace rota::node {

// Empty if there is none that can be read.
std::optional<wire::Configure> read_site_files(const std::string& directory);
// Replaces each file that differs, in one step. A personal cluster has no admins.
Result<void> write_site_files(const std::string& directory, const wire::Configure& configuration);

}  // namespace rota::node
