// rota-tools: the subcommands that need libraries too heavy for `rota`, which starts it for them.
#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "cli/compile/cc.h"
#include "cli/installed/commands.h"
#include "cli/output.h"
#include "cli/personal/slurm/order.h"
#include "cli/tools/config.h"
#include "cli/tools/down.h"
#include "cli/tools/simulate.h"
#include "cli/tools/up.h"

namespace {

struct Subcommand {
  std::string_view name;
  int (*run)(const std::vector<std::string>& arguments);
};

constexpr auto kSubcommands = std::to_array<Subcommand>({
    {"backup", rota::cli::installed::backup},
    {"cc", rota::cli::compile::cc},
    {"config", rota::cli::config},
    {"down", rota::cli::down},
    {"failover", rota::cli::installed::failover},
    {"init", rota::cli::installed::init},
    {"join", rota::cli::installed::join},
    {"simulate", rota::cli::simulate},
    {"slurm", rota::cli::personal::slurm::serve},  // Only `rota up` starts it.
    {"up", rota::cli::up},
});

}  // namespace

int main(int argc, char** argv) {
  const std::string_view name = argc > 1 ? argv[1] : "";
  const auto* subcommand = std::ranges::find(kSubcommands, name, &Subcommand::name);
  if (subcommand == kSubcommands.end()) {
    return rota::cli::report({"rota-tools is a part of rota; run rota --help"},
                             rota::cli::kBadUsage);
  }
  return rota::cli::finish_output(subcommand->run({argv + 2, argv + argc}));
}
