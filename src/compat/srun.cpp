#include "compat/srun.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "cli/output.h"
#include "cli/run.h"
#include "compat/slurm_words.h"

namespace rota::compat {
namespace {

class SrunWording final : public cli::RunWording {
 public:
  std::string_view command() const override { return "srun"; }
  int bad_usage_status() const override { return 255; }

  // Slurm's task exits with the errno of its exec.
  int start_failure_code(const Error& failure) const override {
    return failure.kind == ErrorKind::NotFound ? ENOENT : EACCES;
  }

  std::string note(std::string_view text) const override { return compose("srun: {}", text); }
  std::string error(std::string_view text) const override {
    return compose("srun: error: {}", text);
  }

  std::string no_allocation(const Error& cause) const override {
    return error("Unable to allocate resources: " + cause.message);
  }

  std::string no_step(JobId job, const Error& cause) const override {
    return error(compose("Unable to create step for job {}: {}", number(job), cause.message));
  }

  std::vector<std::string> waiting(const wire::Accepted& accepted) const override {
    return {note(compose("job {} queued and waiting for resources", job_label(accepted.view.job))),
            note(RunWording::waiting(accepted).front())};
  }

  std::string started(const JobView& view) const override {
    return note(compose("job {} has been allocated resources", job_label(view.job)));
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

}  // namespace

int srun(const std::vector<std::string>& arguments) {
  cli::RunOptions options;
  client::Command command = cli::run_command("srun", options, client::ClusterUse::Slurm);
  command.options = with_common_options(std::move(command.options));
  const Result<client::Arguments> line = cli::read_run_line(command, arguments, options);
  const auto is_version = [](const client::Setting& each) {
    return each.option->name == "version";
  };
  if (line && std::ranges::any_of(line->settings, is_version)) {
    cli::print(version_text());
    return 0;
  }
  return cli::run_line_with(SrunWording{}, command, options, line);
}

}  // namespace rota::compat
