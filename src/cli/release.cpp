#include "cli/commands.h"
#include "cli/control_command.h"

namespace rota::cli {

int release(const std::vector<std::string>& arguments) {
  client::Command command{.name = "rota release",
                          .usage = "[OPTIONS] [JOB...]",
                          .summary = "Lets held jobs start. Each gets a new promise."};
  return ControlCommand{Action::Release, "Released", std::move(command)}.run(arguments);
}

}  // namespace rota::cli
