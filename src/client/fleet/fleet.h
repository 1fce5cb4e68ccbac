// Runs commands and writes files on many hosts at once, as root, through their agents. For admins.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/connection.h"

namespace rota::client {

struct FleetHost {
  std::string name;
  bool compute = false;
  bool login = false;
  bool head = false;
  bool connected = false;
  std::string address;  // From which its agent last reached the controller, without a port.
};

// Every host that has joined and was not removed, in natural order.
Result<std::vector<FleetHost>> fleet_hosts(Connection& cluster);

struct FleetCommand {
  std::vector<std::string> hosts;
  std::vector<std::string> words;  // A program and its arguments; no shell.
  std::string input;
  Duration timeout = std::chrono::seconds{60};
  bool ssh_fallback = false;  // For hosts whose agent is away.
};

struct HostOutcome {
  std::string host;
  std::optional<Error> error;  // It did not run, or not to its end.
  ExitStatus exit;
  std::string out;
  std::string err;
  bool by_ssh = false;
};

// One outcome for each host, in the order given.
Result<std::vector<HostOutcome>> run_on_hosts(Connection& cluster, const FleetCommand& command);

}  // namespace rota::client
