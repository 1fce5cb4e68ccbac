// Where installed clusters keep things on this host, and the ports that they use.
//
// A host's first cluster has /etc/rota, /var/lib/rota, /run/rota and /var/log/rota. Each later one
// has clusters/NAME below those.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/result.h"

namespace rota::client {

inline constexpr std::uint16_t kControllerPort = 7620;
inline constexpr std::uint16_t kAgentPort = 7621;

// A name that can be a folder's and a systemd instance's, and that --cluster can take.
Result<void> check_cluster_name(std::string_view name);
// Empty unless the file holds a name, which is then safe to print anywhere.
std::string read_cluster_name(const std::string& path);

struct Installation {
  std::string instance;  // Empty for the first cluster, and otherwise the name.

  std::string config_file() const { return under("/etc/rota") + "/rota.toml"; }
  std::string state_directory() const { return under("/var/lib/rota"); }
  std::string controller_directory() const { return state_directory() + "/controller"; }
  std::string agent_directory() const { return state_directory() + "/agent"; }
  std::string run_directory() const { return under("/run/rota"); }
  std::string log_directory() const { return under("/var/log/rota"); }
  std::string socket() const { return run_directory() + "/socket"; }

  // Holds the HOST:PORT that this host's agent dials. The host belongs to the cluster if it exists.
  std::string address_file() const { return agent_directory() + "/controller"; }
  std::string name_file() const { return agent_directory() + "/cluster"; }
  // Exists if the host runs this cluster's jobs.
  std::string compute_file() const { return agent_directory() + "/compute"; }

  // `daemon` is "controller" or "agent". It holds a lock on its pid file for as long as it runs.
  std::string pid_file(std::string_view daemon) const;
  std::string port_file(std::string_view daemon) const;
  // The usual one, unless the daemon has a port file.
  std::uint16_t port(std::string_view daemon) const;

  std::string name() const;
  bool computes() const;

 private:
  std::string under(const char* root) const;
};

// Those that this host belongs to: the first, and then the rest by name.
std::vector<Installation> installations();

}  // namespace rota::client
