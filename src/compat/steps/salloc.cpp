#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "cli/output.h"
#include "cli/run_cluster.h"
#include "cli/run_step.h"
#include "cli/session/commands.h"
#include "client/typing_slips.h"
#include "compat/batch/sbatch_habits.h"
#include "compat/slurm_line.h"
#include "compat/srun.h"
#include "compat/steps/input_variables.h"
#include "compat/steps/salloc_command.h"
#include "compat/steps/salloc_options.h"
#include "compat/steps/srun_options.h"
#include "compat/steps/step_environment.h"
#include "launch/reservation.h"
#include "launch/session/launcher_variables.h"
#include "model/annotations.h"
#include "model/host_list.h"
#include "model/text.h"
#include "os/spawn.h"

namespace rota::compat {
namespace {

class SallocWording final : public SlurmWording {
 public:
  std::string_view command() const override { return "salloc"; }

  std::string no_allocation(const Error& cause) const override {
    return error("Job submit/allocate failed: " + cause.message);
  }

  std::vector<std::string> waiting(const wire::Accepted& accepted) const override {
    std::vector<std::string> lines = SlurmWording::waiting(accepted);
    lines.insert(lines.begin(), note("Pending job allocation " + job_label(accepted.view.job)));
    return lines;
  }

  std::string ended_by_force(JobId job, JobState state, std::string_view detail) const override {
    if (state == JobState::Timeout) {
      return note(compose("Job {} has exceeded its time limit and its allocation has been revoked.",
                          number(job)));
    }
    const bool explain = state != JobState::Cancelled && !detail.empty();
    return note(compose("Job allocation {} has been revoked{}{}.", number(job), explain ? ": " : "",
                        explain ? printable(detail) : ""));
  }
};

class Salloc {
 public:
  Salloc(SallocOptions& options, std::vector<std::string> command)
      : options_(options), run_(options.run), command_(std::move(command)) {}

  int run() {
    const Result<JobSpec> spec = describe_job();
    if (!spec) return wording_.give_up(wording_.error(spec.error().message));
    for (const std::string& warning : spec->warnings) say("warning: " + warning);
    Result<cli::Allocation> allocation = request(*spec);
    if (!allocation) return wording_.give_up(wording_.no_allocation(allocation.error()));
    Result<os::SignalReader> signals = cli::catch_step_signals();
    if (!signals) return wording_.give_up(wording_.error(signals.error().message));
    const tl::expected<JobView, int> view = allocation->await_start(run_, wording_, *signals);
    if (!view) return view.error();

    say("Granted job allocation " + job_label(view->job));
    const Result<void> ready =
        launch::await_launch(agent_socket_, {view->node_names.front(), view->job.run()});
    if (!ready) {
      allocation->cancel();
      return wording_.give_up(wording_.no_allocation(ready.error()));
    }
    say(compose("Nodes {} are ready for job", format_host_list(view->node_names)));
    if (options_.bell && cli::stderr_is_terminal()) (void)os::write_all(STDERR_FILENO, "\a");
    if (run_.job_outlives) return 0;
    const SallocCommand command{command_, environment(*view), spec->directory, options_.kill_signal,
                                run_.quiet};
    return run_in_allocation(command, view->job.id, *allocation, wording_, *signals);
  }

 private:
  void say(const std::string& text) const {
    if (!run_.quiet) cli::remark(wording_.note(text));
  }

  Result<JobSpec> describe_job() {
    if (auto refused = refuse_heterogeneous(command_); !refused) return pass_on(refused);
    if (options_.x11 && std::getenv("DISPLAY") == nullptr)
      return fail("--x11: DISPLAY is not set; log in with ssh -X, or leave the option out");
    if (command_.empty()) command_.push_back(cli::preferred_shell());
    JobSpec& spec = run_.job.spec;
    if (spec.name.empty()) spec.name = run_.job_outlives ? "no-shell" : "interactive";
    if (!run_.job_outlives) spec.command = client::shell_line(command_);
    spec.interactive = true;
    spec.requeue = false;
    set_annotation(spec, launch::kBareAllocation, "yes");
    if (run_.overcommit) overcommitted_ = shrink_for_overcommit(spec.shape);
    warn_of_node_range(spec);
    return client::finish_spec(run_.job);
  }

  Result<cli::Allocation> request(const JobSpec& spec) {
    const Result<void> placed =
        cli::place_new_job(run_, wording_, [&spec]() -> Result<JobSpec> { return spec; });
    Result<client::Connection> connection = placed ? client::Connection::open() : pass_on(placed);
    if (!connection) return pass_on(connection);
    const Result<ClusterView> cluster = connection->call<ClusterView>(wire::ClusterRequest{});
    if (!cluster) return pass_on(cluster);
    cluster_name_ = cluster->name;
    agent_socket_ = connection->socket_path();
    return cli::Allocation::request(std::move(*connection), spec, run_);
  }

  // What the options say of steps reaches srun by its input variables.
  std::vector<std::string> step_wishes() const {
    std::vector<std::string> wishes;
    if (run_.overcommit) wishes.emplace_back("SLURM_OVERCOMMIT=1");
    if (overcommitted_) {
      wishes.push_back(compose("SLURM_NTASKS={}", *overcommitted_));
      wishes.push_back(compose("SLURM_NPROCS={}", *overcommitted_));
    }
    if (options_.x11) wishes.emplace_back("SLURM_X11=1");
    return wishes;
  }

  std::vector<std::string> environment(const JobView& view) const {
    const launch::Environment inherited = os::own_environment();
    const launch::Environment own = launch::overlay(
        allocation_variables(view.job, view.node_names, agent_socket_, cluster_name_),
        step_wishes());
    launch::Environment whole = launch::overlay(launch::without_job_variables(inherited), own);
    launch::add_launcher_variables(whole, inherited);
    return launch::overlay(std::move(whole), {"PWD=" + view.job.spec->directory});
  }

  const SallocOptions& options_;
  cli::RunOptions& run_;
  std::vector<std::string> command_;
  SallocWording wording_;
  std::optional<std::uint32_t> overcommitted_;  // The tasks of a job that was made smaller.
  std::string cluster_name_;
  std::string agent_socket_;
};

}  // namespace

int salloc(const std::vector<std::string>& arguments) {
  os::fill_standard_descriptors();
  SallocOptions options;
  const client::Command command = salloc_command(options);
  const SallocWording wording;
  const Result<void> variables = apply_salloc_variables(command, options.run.job);
  auto line = read_slurm_line(command, arguments, wording.bad_usage_status());
  if (!line) return line.error();
  if (!variables) return report_as("salloc", variables.error().message, wording.bad_usage_status());
  return Salloc{options, std::move(line->operands)}.run();
}

}  // namespace rota::compat
