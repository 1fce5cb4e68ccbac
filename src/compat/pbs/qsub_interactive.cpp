#include "compat/pbs/qsub_interactive.h"

#include <cstdlib>

#include "cli/output.h"
#include "cli/promise_text.h"
#include "cli/run_step.h"
#include "cli/session/console.h"
#include "compat/pbs/job_ids.h"
#include "compat/pbs/pbs_refusal.h"
#include "os/processes.h"

namespace rota::compat {
namespace {

class QsubWording final : public cli::RunWording {
 public:
  std::string_view command() const override { return "qsub"; }
  std::string note(std::string_view text) const override { return compose("qsub: {}", text); }
  // The shell's status speaks for itself.
  std::vector<std::string> failed(const cli::TaskFailure& failure) const override {
    if (!failure.start_failure) return {};
    return {error(compose("{}: {}", failure.node, failure.start_failure->message))};
  }
};

cli::RunOptions options_of_login(const InteractiveWishes& wishes) {
  using Wish = cli::SessionOptions::Wish;
  cli::RunOptions options;
  options.unbuffered = true;
  options.quiet = true;
  options.mpi = cli::MpiChoice::None;
  options.session.login = true;
  options.session.terminal = Wish::IfPossible;
  options.session.x11 = wishes.x11 ? Wish::Yes : Wish::No;
  return options;
}

}  // namespace

int run_interactive_job(PbsServer& server, wire::SubmitRequest submission,
                        const InteractiveWishes& wishes) {
  os::fill_standard_descriptors();
  const cli::RunOptions options = options_of_login(wishes);
  cli::Console console;
  if (const Result<void> prepared = cli::prepare_console(options.session, console); !prepared)
    return report_pbs("qsub", prepared.error().message);
  cli::StepWork work{.agent_socket = server.connection.socket_path(),
                     .spec = submission.spec,
                     .context = std::exchange(submission.payload, {}),
                     .program = {launch::ProgramKind::Plain},
                     .console = &console};
  if (work.context.arguments.empty()) {
    const char* shell = std::getenv("SHELL");
    work.context.arguments.emplace_back(shell != nullptr && *shell == '/' ? shell : "/bin/sh");
  }
  Result<client::Connection> second = client::Connection::open();
  if (!second) return report_pbs("qsub", second.error().message);
  Result<wire::Accepted> accepted = server.connection.submit(std::move(submission));
  if (!accepted) return report_pbs_refusal("qsub", accepted.error(), server.cluster.pbs);
  Result<os::SignalReader> signals = cli::catch_step_signals();
  if (!signals) return report_pbs("qsub", signals.error().message);

  const std::string id = pbs_id(accepted->view.job, server.cluster.name);
  const auto say = [&wishes](const std::string& text) {
    if (!wishes.silent) cli::print_line(text);
    cli::flush_output();
  };
  say(compose("qsub: waiting for job {} to start", id));
  if (cli::stderr_is_terminal()) {
    cli::report_notes(work.spec.warnings, {}, "qsub");
    if (accepted->view.job.state == JobState::Pending)
      cli::remark(cli::promise_sentence(accepted->view, {}, wall_clock()));
  }
  const QsubWording wording;
  cli::Allocation allocation{std::move(server.connection), std::move(*second),
                             std::move(*accepted)};
  tl::expected<JobView, int> view = allocation.await_start(options, wording, *signals);
  if (!view) return view.error();
  say(compose("qsub: job {} ready\n", id));
  work.allocation = &allocation;
  work.granted = {std::move(view->job), std::move(view->node_names)};
  (void)cli::place_login(options.session, false, work.granted, work.spec);
  const int status = cli::run_step(work, options, wording, *signals);
  say(compose("\nqsub: job {} completed", id));
  return status;
}

}  // namespace rota::compat
