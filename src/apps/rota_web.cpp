// rota-web: the web server, and the commands that reach one. `rota` starts it for them.
#include <array>

#include "cli/satellite.h"
#include "cli/web/web.h"

int main(int argc, char** argv) {
  constexpr auto kSubcommands = std::to_array<rota::cli::SatelliteCommand>({
      {"web", rota::cli::web_command},
  });
  return rota::cli::run_satellite("rota-web", kSubcommands, {argv + 1, argv + argc});
}
