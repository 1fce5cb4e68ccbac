// DaemonPlan: what rota-daemons, which wraps each task of a LAM or PVM step, needs to know. It also
// serves a site's library that has its own launcher. launch/daemons/keeper.h says how.
#pragma once

#include "launch/program/program.h"
#include "model/fields.h"

namespace rota::launch {

struct DaemonPlan {
  ProgramKind kind{};
  std::string folder;                     // Made on each host, with a name that cannot be guessed.
  std::vector<std::string> node_names;    // The job's.
  std::vector<std::uint32_t> rank_nodes;  // For each rank, an index into those.
  bool one_machine = false;               // A personal cluster's nodes share one daemon.
  std::vector<std::string> launcher;
  ROTA_FIELDS(kind, folder, node_names, rank_nodes, one_machine, launcher)

  // The node whose daemon serves `rank`.
  std::uint32_t host_of(std::size_t rank) const { return rank_nodes[one_machine ? 0 : rank]; }
};

}  // namespace rota::launch
