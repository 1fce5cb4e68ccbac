// Where an installed cluster keeps things, and the ports that it uses.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rota::client {

inline constexpr const char* kConfigFile = "/etc/rota/rota.toml";
inline constexpr const char* kControllerDirectory = "/var/lib/rota/controller";
inline constexpr const char* kAgentDirectory = "/var/lib/rota/agent";
// Holds the HOST:PORT that this host's agent dials.
inline constexpr const char* kControllerAddressFile = "/var/lib/rota/agent/controller";
inline constexpr const char* kRunDirectory = "/run/rota";
inline constexpr const char* kLogDirectory = "/var/log/rota";

inline constexpr std::uint16_t kControllerPort = 7620;
inline constexpr std::uint16_t kAgentPort = 7621;

// `daemon` is "controller" or "agent". It holds a lock on the file for as long as it runs.
inline std::string pid_file(std::string_view daemon) {
  return std::string{kRunDirectory}.append("/").append(daemon).append(".pid");
}

}  // namespace rota::client
