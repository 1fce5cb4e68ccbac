// Plan: the personal cluster that `rota up` was asked for, checked before anything starts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/personal/folder.h"
#include "cli/personal/slurm/order.h"
#include "model/settings.h"
#include "wire/net/tls.h"

namespace rota::cli::personal {

inline constexpr const char* kEveryAddress = "[::]:0";

// What is empty comes from the configuration, or else from the machine.
struct NodeSize {
  std::optional<std::uint32_t> cpus;
  std::optional<std::uint32_t> gpus;
  std::optional<Mebibytes> memory;
};

struct Plan {
  Folder folder;
  bool temporary = false;  // The folder is removed at the end.
  bool detached = false;   // The cluster outlives `rota up`.
  std::string link;        // Leads to the folder while the cluster is up. May be empty.
  std::vector<std::string> nodes;
  NodeSize size;
  bool test_mode = false;        // The controller makes up the nodes.
  bool nodes_from_file = false;  // In test mode: `nodes` follow [[nodes]], through reloads too.
  std::optional<slurm::Order> slurm;  // Instead of `nodes`.
  std::string config_text;
  Settings settings;
};

struct DaemonPlan {
  wire::Identity identity;
  std::vector<std::string> arguments;
  std::string program = "rotad";
};

// The controller first. The broker has no role, and needs no certificate.
std::vector<DaemonPlan> plan_daemons(const Plan& plan);

}  // namespace rota::cli::personal
