#include "cli/admin_commands.h"
#include "cli/boot/serve.h"
#include "cli/output.h"

namespace rota::cli::admin {

int boot(const std::vector<std::string>& arguments) {
  bool detach = false;
  const client::Command command{
      "rota boot",
      "[OPTIONS] serve",
      "Runs the head's daemon for machines.",
      {{"daemon", 0, "", "detach, and log to files in /var/log/rota", client::set_flag(detach)}}};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  if (line->operands != std::vector<std::string>{"serve"}) return report({"say serve"}, kBadUsage);
  const Result<void> served = serve_duties(detach);
  return served ? 0 : report(served.error());
}

}  // namespace rota::cli::admin
