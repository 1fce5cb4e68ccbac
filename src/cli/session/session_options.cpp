#include "cli/session/session_options.h"

#include <unistd.h>

#include "cli/session/console.h"
#include "model/text.h"

namespace rota::cli {

using Wish = SessionOptions::Wish;

void add_session_options(std::vector<client::Option>& table, SessionOptions& options) {
  const auto terminal = [&options](std::string_view) -> Result<void> {
    options.terminal = Wish::IfPossible;
    return {};
  };
  // Slurm's values choose nodes; here every node of the step has the display.
  const auto x11 = [&options](std::string_view nodes) -> Result<void> {
    options.x11 = Wish::Yes;
    if (nodes.empty() || nodes == "all" || nodes == "batch" || nodes == "first" || nodes == "last")
      return {};
    return fail("{} is not one of all, batch, first and last; write --x11 alone", in_quotes(nodes));
  };
  table.push_back({"pty", 0, "", options.login ? "" : "give the first task a terminal", terminal});
  table.push_back({"x11", 0, "[=all]", "show windows on this display", x11});
}

Result<void> prepare_console(const SessionOptions& options, Console& console) {
  if (options.terminal == Wish::Yes ||
      (options.terminal == Wish::IfPossible && ::isatty(STDIN_FILENO) == 1)) {
    console.ask_for_terminal();
  }
  if (options.x11 == Wish::No) return {};
  Result<void> forwarded = console.forward_display();
  return options.x11 == Wish::Yes ? forwarded : Result<void>{};
}

Result<void> place_login(const SessionOptions& options, bool placed, launch::Granted& granted,
                         JobSpec& spec) {
  if (options.needs_ccm && !granted.job.spec->ccm) {
    return fail(ErrorKind::WrongState,
                "job {} is not in cluster compatibility mode; submit it with --ccm",
                job_label(granted.job));
  }
  if (options.in_jobs_folder) spec.directory = granted.job.spec->directory;
  if (placed) return {};
  granted.layout.tasks.assign(granted.node_names.size(), 0);
  granted.layout.tasks.front() = 1;
  return {};
}

}  // namespace rota::cli
