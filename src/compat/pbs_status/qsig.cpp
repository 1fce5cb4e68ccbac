#include <csignal>

#include "client/option_values.h"
#include "compat/pbs_status/commands.h"
#include "compat/pbs_status/job_orders.h"
#include "model/text.h"

namespace rota::compat::pbs_status {
namespace {

// 0 is the null signal, which only asks whether the job runs.
Result<std::int32_t> parse_pbs_signal(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "0" || word == "signull" || word == "null") return 0;
  if (!word.ends_with("suspend") && !word.ends_with("resume")) return client::parse_signal(text);
  return fail(
      "Rota does not support {}; STOP and CONT pause a job that keeps its nodes and its end, and "
      "`rota preempt` frees the nodes",
      in_quotes(text));
}

Result<bool> only_check_running(const JobView& view) {
  if (view.job.state == JobState::Running) return false;
  return fail(ErrorKind::WrongState, "job {} is not running", job_label(view.job));
}

}  // namespace

int qsig(const std::vector<std::string>& arguments) {
  Control control{.action = Action::Signal, .signal = SIGTERM};
  client::Command command{.name = "qsig",
                          .usage = "[OPTIONS] JOB...",
                          .summary = "Sends a signal to every process of Rota's running jobs.",
                          .options = {{"", 's', "SIGNAL", "a name or a number; TERM by default",
                                       client::set_parsed(control.signal, parse_pbs_signal)},
                                      client::ignored_option("", 'a')}};
  const auto line = read_pbs_line(command, arguments);
  if (!line) return line.error();
  if (line->operands.empty()) return report_pbs("qsig", "name the jobs", kPbsBadUsage);
  auto server = open_pbs_server("qsig", line->operands);
  if (!server) return server.error();
  JobOrders orders{"qsig", *server, line->operands, std::nullopt};
  if (control.signal == 0) orders.keep_if(only_check_running);
  return orders.send(std::move(control));
}

}  // namespace rota::compat::pbs_status
