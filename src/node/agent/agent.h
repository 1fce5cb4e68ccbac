// The agent: one per host. It starts and adopts supervisors, reports their outcomes, and is the
// gateway through which the host's clients reach the controller and the steps of their jobs.
// It may be killed at any moment: all that matters is in the spool or in a supervisor.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/allocation.h"
#include "model/ids.h"
#include "model/resources.h"
#include "model/result.h"

namespace rota::node {

struct AgentOptions {
  std::string directory;  // Holds tls/ and spool/. Only one agent may use it.
  // HOST:PORT, or, if it starts with '/', a file that holds that and is read again at each try.
  std::string controller;
  std::string listen;                // HOST:PORT, for other agents. Port 0 takes any.
  std::string socket;                // The path that clients connect to.
  std::optional<std::int32_t> cpus;  // These three are detected if empty.
  std::optional<std::int32_t> gpus;
  std::optional<Mebibytes> memory;
  std::optional<UserId> only_user;       // Serve nobody else. Empty on an installed cluster.
  std::vector<std::string> gpu_names;    // What CUDA calls those `gpus`, if not 0, 1, ...
  std::optional<Allocation> allocation;  // Of another scheduler, which lends this node.
  std::optional<Duration> patience;      // It leaves once the controller has been away so long.
};

// Returns on SIGTERM or SIGINT, and leaves the jobs running.
Result<void> run_agent(const AgentOptions& options);

}  // namespace rota::node
