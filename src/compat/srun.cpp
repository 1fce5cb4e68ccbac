#include "compat/srun.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "cli/job_text.h"
#include "cli/output.h"
#include "cli/promise_text.h"
#include "cli/run.h"
#include "cli/run_cluster.h"
#include "client/queue_choice.h"
#include "compat/slurm_line.h"
#include "compat/steps/input_variables.h"
#include "compat/steps/slurm_wording.h"
#include "compat/steps/srun_step.h"
#include "os/environment.h"

namespace rota::compat {
namespace {

class SrunWording final : public SlurmWording {
 public:
  std::string_view command() const override { return "srun"; }

  // Slurm's task exits with the errno of its exec.
  int start_failure_code(const Error& failure) const override {
    return failure.kind == ErrorKind::NotFound ? ENOENT : EACCES;
  }

  std::string no_allocation(const Error& cause) const override {
    return error("Unable to allocate resources: " + cause.message);
  }

  std::string no_step(JobId job, const Error& cause) const override {
    return error(compose("Unable to create step for job {}: {}", number(job), cause.message));
  }

  std::vector<std::string> failed(const cli::TaskFailure& failure) const override {
    const std::string how = failure.exit.signal != 0
                                ? ::strsignal(failure.exit.signal)
                                : compose("Exited with exit code {}", failure.exit.code);
    std::vector<std::string> lines;
    if (failure.start_failure) {
      lines.push_back(error(compose("{}: {}", failure.node, failure.start_failure->message)));
    }
    lines.push_back(
        error(compose("{}: {} {}: {}", failure.node, failure.ranks.size() == 1 ? "task" : "tasks",
                      failure.ranks.text(), how)));
    return lines;
  }

  std::string ended_by_force(JobId job, JobState state, std::string_view detail) const override {
    if (state == JobState::OutOfMemory) {
      return error(compose("Detected an oom-kill event in job {}: Out Of Memory", number(job)));
    }
    if (state == JobState::Failed && !detail.empty())
      return RunWording::ended_by_force(job, state, detail);
    const char* cause = "";
    if (state == JobState::Timeout) cause = " DUE TO TIME LIMIT";
    if (state == JobState::NodeFail) cause = " DUE TO NODE FAILURE";
    return error(compose("*** JOB {} CANCELLED{} ***", number(job), cause));
  }
};

// Scripts set SLURM_JOB_ID to reach a job, and unset it to make a new one from inside another.
void follow_job_variable(cli::RunOptions& options) {
  const std::string named = os::own_variable("SLURM_JOB_ID");
  const std::string own = os::own_variable("ROTA_JOB_ID");
  if (options.target || named == own) return;
  if (named.empty()) {
    ::unsetenv("ROTA_JOB_ID");
    return;
  }
  const bool in_real_slurm = own.empty() && std::getenv("SLURM_JOB_NODELIST") != nullptr;
  if (const Result<JobRef> job = parse_job_ref(named); job && !in_real_slurm) options.target = *job;
}

Result<Quote> quote_new_job(cli::RunOptions& options, const SrunWording& wording) {
  options.job.spec.interactive = true;
  if (options.job.spec.name.empty()) options.job.spec.name = "allocation";
  const auto describe = [&options] { return client::finish_spec(options.job); };
  Result<JobSpec> spec = cli::place_new_job(options, wording, describe).and_then(describe);
  Result<client::Connection> connection = spec ? client::Connection::open() : pass_on(spec);
  if (!connection) return pass_on(connection);
  return client::settle_on_cluster(*connection, *spec).and_then([&] {
    return connection->quote(*spec);
  });
}

int test_only(cli::RunOptions& options, const SrunWording& wording) {
  const Result<Quote> quote = quote_new_job(options, wording);
  if (!quote) return wording.give_up(wording.no_allocation(quote.error()));
  if (quote->expected)
    cli::remark(wording.note("Job 0 to start at " + cli::local_timestamp(*quote->expected, 'T')));
  cli::remark(wording.note(cli::quote_sentence(*quote, wall_clock())));
  return 0;
}

int run_srun_step(SrunOptions& options, const std::vector<std::string>& command,
                  const SrunWording& wording) {
  if (command.empty() && (options.multi_prog || !options.test_only))
    return wording.give_up("srun: fatal: No command given to execute.");
  follow_job_variable(options.run);
  SrunStep step{options, command};
  const Result<void> settled =
      refuse_heterogeneous(command)
          .and_then([&options] { return cli::is_step_of_a_job(options.run); })
          .and_then([&](bool inside) { return step.settle_request(inside && !options.test_only); });
  if (!settled) return wording.give_up(wording.error(settled.error().message));
  if (options.test_only) return test_only(options.run, wording);
  options.run.on_granted = [&step](cli::StepWork& work) { return step.settle_step(work); };
  const int status = cli::run_command_with(wording, options.run, command);
  step.run_epilog();
  return status;
}

}  // namespace

int srun(const std::vector<std::string>& arguments) {
  if (is_wrapped_task(arguments)) return run_wrapped_task(arguments);
  SrunOptions options;
  const SrunWording wording;
  const client::Command command = srun_command(options);
  const Result<void> variables = apply_srun_variables(command, options.run.job);
  const Result<client::Arguments> line = cli::apply_run_line(command, arguments, options.run);
  const auto is_version = [](const client::Setting& each) {
    return each.option->name == "version";
  };
  if (line && std::ranges::any_of(line->settings, is_version)) {
    cli::print(version_text());
    return 0;
  }
  if (!line || line->help || options.run.mpi == cli::MpiChoice::List)
    return cli::run_line_with(wording, command, options.run, line);
  if (!variables) return report_as("srun", variables.error().message, wording.bad_usage_status());
  return run_srun_step(options, line->operands, wording);
}

}  // namespace rota::compat
