#include "cli/commands.h"
#include "cli/control_command.h"

namespace rota::cli {

int cancel(const std::vector<std::string>& arguments) {
  client::Command command{.name = "rota cancel",
                          .usage = "[OPTIONS] [JOB...]",
                          .summary =
                              "Cancels jobs, arrays or tasks (812_3, 812_[4-9]). A running job "
                              "gets TERM, and KILL after the\n"
                              "grace time."};
  return ControlCommand{Action::Cancel, "Cancelled", std::move(command)}.run(arguments);
}

}  // namespace rota::cli
