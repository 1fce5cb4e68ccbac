// `rota boot export`: has the head's NFS server and time server serve the nodes.
#pragma once

#include <string>
#include <vector>

#include "model/boot_settings.h"

namespace rota::cli::admin {

struct ServiceFile {
  std::string service;  // "nfs" or "time".
  std::string path;
  std::string text;
  std::string unit;                  // The systemd unit that reads it.
  std::string included_by;           // A file that must name it, if it is not found by itself.
  std::vector<std::string> folders;  // Those that it exports.
};

// For the services that [boot] expects of the head. Fails if a server is not installed.
Result<std::vector<ServiceFile>> plan_exports(const BootSettings& boot);
// Writes the file and, where systemd runs, has the server take it up.
Result<void> apply_export(const ServiceFile& file);

}  // namespace rota::cli::admin
