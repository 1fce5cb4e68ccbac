// rota-tools: the subcommands that need libraries too heavy for `rota`, which starts it for them.
#include <array>

#include "cli/compile/cc.h"
#include "cli/installed/commands.h"
#include "cli/machines/sheet/import.h"
#include "cli/personal/slurm/order.h"
#include "cli/satellite.h"
#include "cli/tools/config.h"
#include "cli/tools/down.h"
#include "cli/tools/simulate.h"
#include "cli/tools/up.h"

int main(int argc, char** argv) {
  constexpr auto kSubcommands = std::to_array<rota::cli::SatelliteCommand>({
      {"backup", rota::cli::installed::backup},
      {"cc", rota::cli::compile::cc},
      {"config", rota::cli::config},
      {"down", rota::cli::down},
      {"failover", rota::cli::installed::failover},
      {"init", rota::cli::installed::init},
      {"join", rota::cli::installed::join},
      {"node", rota::cli::import_machines},
      {"simulate", rota::cli::simulate},
      {"slurm", rota::cli::personal::slurm::serve},  // Only `rota up` starts it.
      {"up", rota::cli::up},
  });
  return rota::cli::run_satellite("rota-tools", kSubcommands, {argv + 1, argv + argc});
}
