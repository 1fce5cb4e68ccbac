// rota-admin: the subcommands that boot, switch and check machines. `rota` starts it for them.
#include <array>

#include "cli/admin_commands.h"
#include "cli/satellite.h"

int main(int argc, char** argv) {
  namespace admin = rota::cli::admin;
  constexpr auto kSubcommands = std::to_array<rota::cli::SatelliteCommand>({
      {"boot", admin::boot},
      {"check", admin::check},
      {"console", admin::console},
      {"image", admin::image},
      {"power", admin::power},
      {"reimage", admin::reimage},
      {"sensors", admin::sensors},
  });
  return rota::cli::run_satellite("rota-admin", kSubcommands, {argv + 1, argv + argc});
}
