#include "cli/commands.h"
#include "cli/control_command.h"

namespace rota::cli {

int hold(const std::vector<std::string>& arguments) {
  client::Command command{.name = "rota hold",
                          .usage = "[OPTIONS] [JOB...]",
                          .summary =
                              "Keeps waiting jobs from starting until `rota release`. A held job "
                              "gives up its promise."};
  return ControlCommand{Action::Hold, "Held", std::move(command)}.run(arguments);
}

}  // namespace rota::cli
