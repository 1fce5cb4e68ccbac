// Runs commands on many hosts at once, as root, through their agents. For admins.
//
// A command starts in /, with a standard PATH that finds Rota's programs, and ROTA_NODE set to the
// host's name. It runs at most once on a host. What it leaves running is killed only if it is.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "client/connection.h"

namespace rota::client {

using FleetHost = wire::FleetHost;

// Every host that has joined and was not removed, in natural order.
Result<std::vector<FleetHost>> fleet_hosts(Connection& cluster);

struct InputPart {
  std::string bytes;  // If empty and not the last, nothing more has come yet.
  bool last = false;
};
// At most so many bytes from that place on, without waiting for them. Hosts read at their own pace,
// so a place may be asked for again; never by two threads at once.
using InputSource = std::function<Result<InputPart>(std::uint64_t at, std::size_t most)>;

struct FleetCommand {
  std::vector<std::string> hosts;
  std::vector<std::string> words;  // A program and its arguments; no shell.
  std::string input;
  Duration timeout = std::chrono::seconds{60};
  bool ssh_fallback = false;                // For hosts whose agent is away.
  InputSource source;                       // Instead of `input`.
  const std::atomic<bool>* stop = nullptr;  // Once it is true, the command is killed.
};

struct HostOutcome {
  std::string host;
  // It did not run, or not to its end. Unavailable if the host was not reached.
  std::optional<Error> error;
  ExitStatus exit;
  std::string out;
  std::string err;
  bool by_ssh = false;
};

// One outcome for each host, in the order given. A host may print wire::kMostCommandOutput.
Result<std::vector<HostOutcome>> run_on_hosts(Connection& cluster, const FleetCommand& command);
// Likewise by ssh alone, which needs no daemon and leaves nothing in the audit log.
Result<std::vector<HostOutcome>> run_by_ssh(const FleetCommand& command);

}  // namespace rota::client
