#include <algorithm>

#include "cli/commands.h"
#include "cli/control_command.h"
#include "cli/output.h"
#include "client/option_values.h"
#include "model/text.h"

namespace rota::cli {
namespace {

// Removes the signal from the operands. A name may stand anywhere; of numbers alone it is the last.
Result<std::string> take_signal(std::vector<std::string>& operands) {
  if (operands.empty()) return fail("name a job and a signal, as in `rota signal 812 USR1`");
  auto signal = std::find_if(operands.begin(), operands.end(), [](const std::string& word) {
    return !word.empty() && is_letter(word[0]);
  });
  if (signal == operands.end()) {
    if (operands.size() == 1)
      return fail("name a signal too, as in `rota signal {} USR1`", operands[0]);
    --signal;
  }
  std::string name = std::move(*signal);
  operands.erase(signal);
  return name;
}

}  // namespace

int signal(const std::vector<std::string>& arguments) {
  std::optional<std::string> name;
  bool script = false;
  bool steps = false;
  ControlCommand sender{
      Action::Signal,
      "Signalled",
      {.name = "rota signal",
       .usage = "[OPTIONS] JOB... SIGNAL",
       .summary = "Sends a signal, such as USR1 or 10, to every process of running jobs.",
       .options = {{"signal", 's', "SIGNAL", "the signal, in place of the last operand",
                    client::set_text(name)},
                   {"script", 'b', "", "only to the job's script", client::set_flag(script)},
                   {"steps", 0, "", "only to the tasks that `rota run` started",
                    client::set_flag(steps)}}}};
  auto line = read_command_line(sender.command(), arguments);
  if (!line) return line.error();
  const Result<std::string> text = name ? *name : take_signal(line->operands);
  if (!text) return report(text.error(), kBadUsage);
  const Result<std::int32_t> parsed = client::parse_signal(*text);
  if (!parsed) return report(parsed.error(), kBadUsage);
  sender.control().signal = *parsed;
  if (script != steps) sender.control().scope = script ? SignalScope::Script : SignalScope::Steps;
  return sender.send(line->operands);
}

}  // namespace rota::cli
