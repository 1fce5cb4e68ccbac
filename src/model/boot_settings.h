// [boot]: how the head boots machines over the network, and what they come up with.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/settings.h"

namespace rota {

// Where nodes get the head's ordinary users and groups.
enum class UserSource : std::uint8_t { Sync, Sssd, None };

struct BootSettings {
  std::string directory = "/var/lib/rota/boot";  // Images, payloads, and what is being served.
  std::string layers = "/etc/rota/layers";       // The site's files for nodes.
  std::string image = "default";                 // Of machines that name none.

  // The head boots nothing without an interface. With one, it has an address and a subnet too.
  std::string interface;
  std::string address;  // The head's on that interface, in IPv4.
  std::string subnet;   // As 10.1.0.0/16.
  std::string gateway;  // May be empty.
  std::vector<std::string> name_servers;
  std::uint16_t port = 7623;           // HTTP's.
  std::string ipxe = "/usr/lib/ipxe";  // The folder of iPXE's programs.

  std::string console = "ttyS0,115200";  // The kernel's serial console. Empty is none.
  std::vector<std::string> kernel_arguments;
  std::string storage_path = "/local";  // Where a machine's private storage is mounted.

  UserSource users = UserSource::Sync;
  // These two are `address` unless the file says otherwise. Empty is none.
  std::string time_server;
  std::string nfs_server;
  std::vector<std::string> exports = {"/home"};  // Nodes mount each at the same path.
  std::string mount_options = "vers=4,hard";
};

// The defaults, if the file has no [boot].
inline const BootSettings& boot_settings(const Settings& settings) {
  static const BootSettings kDefaults;
  return settings.boot ? *settings.boot : kDefaults;
}

}  // namespace rota
