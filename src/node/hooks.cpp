#include "node/hooks.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "model/time_text.h"
#include "node/batch_script.h"
#include "os/spawn.h"
#include "os/users.h"

namespace rota::node {
namespace {

std::string_view ending_word(EndCause cause) {
  switch (cause) {
    case EndCause::Exited: return "exited";
    case EndCause::Stopped:
    case EndCause::Lost:
    case EndCause::Abandoned: return "stopped";
    case EndCause::TimeLimit: return "timeout";
    case EndCause::OutOfMemory: return "out_of_memory";
    default: return "not_started";
  }
}

launch::Environment hook_variables(const launch::JobSite& site, const RunOutcome* outcome) {
  launch::Environment variables = launch::script_variables(site);
  if (outcome == nullptr) return variables;
  variables.push_back(compose("ROTA_JOB_END={}", ending_word(outcome->cause)));
  if (outcome->exit) {
    variables.push_back(compose("ROTA_JOB_EXIT_CODE={}", outcome->exit->shell_status()));
  }
  return variables;
}

}  // namespace

Result<Chore> start_admin_hook(const launch::JobSite& site, ProcessTree& tree,
                               const std::string& path, const RunOutcome* outcome) {
  launch::Environment variables = hook_variables(site, outcome);
  // Root's temporary files must not lie in a folder that the user owns.
  std::erase_if(variables, [](std::string_view entry) { return entry.starts_with("TMPDIR="); });
  variables.emplace_back("PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
  return Chore::start(tree, [&] {
    os::close_from(STDERR_FILENO + 1);
    ::umask(022);
    // Root may act on this name, so it is this host's and not the submitting host's.
    const UserId uid = site.job().owner.uid;
    const std::string name =
        os::find_account(uid).value_or(os::Account{std::to_string(number(uid))}).name;
    variables =
        launch::overlay(std::move(variables), {"ROTA_JOB_USER=" + name, "SLURM_JOB_USER=" + name});
    const std::vector<std::string> words{path};
    ::execvpe(path.c_str(), os::c_strings(words).data(), os::c_strings(variables).data());
    const Error failure = fail_errno("cannot run it").value();
    (void)os::write_all(STDERR_FILENO, failure.message);
    return launch::start_failure_code(failure);
  });
}

Result<launch::StartedTask> start_user_hook(const launch::JobSite& site,
                                            launch::Containment& containment,
                                            const std::string& path, const RunOutcome* outcome) {
  launch::TaskPlan plan = plan_like_script(site, {path}, "hook");
  auto& files = std::get<launch::StandardFiles>(plan.streams);
  files.input = "/dev/null";
  files.append = files.append || outcome != nullptr;
  plan.variables = hook_variables(site, outcome);
  return launch::start_task(containment, plan);
}

std::string describe_failure(const std::optional<ExitStatus>& exit, Duration timeout) {
  if (!exit) return compose("was killed at its time-out of {}", format_duration(timeout));
  if (exit->signal != 0) return compose("was killed by signal {}", exit->signal);
  return exit->code == 0 ? "" : compose("exited with status {}", exit->code);
}

}  // namespace rota::node
