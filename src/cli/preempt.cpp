#include "cli/commands.h"
#include "cli/control_command.h"
#include "cli/output.h"

namespace rota::cli {

int preempt(const std::vector<std::string>& arguments) {
  bool hold = false;
  client::Command command{
      .name = "rota preempt",
      .usage = "[OPTIONS] [JOB...]",
      .summary =
          "Sends running jobs their --checkpoint signal, gives them their grace, and puts them "
          "back\n"
          "in the queue. A job that declared no such signal is left alone.",
      .options = {{"hold", 'H', "", "then keep them waiting until `rota release`",
                   client::set_flag(hold)}}};
  ControlCommand control{Action::Preempt, "Preempted", std::move(command)};
  const auto line = read_command_line(control.command(), arguments);
  if (!line) return line.error();
  control.control().hold = hold;
  return control.send(line->operands);
}

}  // namespace rota::cli
