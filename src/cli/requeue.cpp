#include "cli/commands.h"
#include "cli/control_command.h"

namespace rota::cli {

int requeue(const std::vector<std::string>& arguments) {
  client::Command command{.name = "rota requeue",
                          .usage = "[OPTIONS] [JOB...]",
                          .summary =
                              "Stops jobs and queues them to run again from the start. They keep "
                              "their ids, and append to\n"
                              "their output."};
  return ControlCommand{Action::Requeue, "Requeued", std::move(command)}.run(arguments);
}

}  // namespace rota::cli
