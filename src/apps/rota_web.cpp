// rota-web: the web server, and the commands that reach one. `rota` starts it for them.
#include <array>

#include "cli/output.h"
#include "cli/remote/commands.h"
#include "cli/satellite.h"
#include "cli/web/web.h"
#include "web/commands/channel.h"
#include "web/files/worker.h"

namespace {

int file_worker(const std::vector<std::string>& arguments) {
  const rota::Result<void> done = rota::web::work_on_file(arguments);
  return done ? 0 : rota::cli::report(done.error());
}

}  // namespace

int main(int argc, char** argv) {
  namespace remote = rota::cli::remote;
  constexpr auto kSubcommands = std::to_array<rota::cli::SatelliteCommand>({
      {"web", rota::cli::web_command},
      {"cp", remote::copy},
      {"forward", remote::forward},
      {"forward-link", remote::forward_link},
      {rota::web::kCommandKeeper, remote::keep_command},
      {rota::web::kFileWorker, file_worker},
  });
  return rota::cli::run_satellite("rota-web", kSubcommands, {argv + 1, argv + argc});
}
