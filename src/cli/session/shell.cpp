// `rota shell`, and its two forms for cluster compatibility mode.
#include <unistd.h>

#include <cstdlib>

#include "cli/output.h"
#include "cli/run.h"
#include "cli/session/commands.h"
#include "cli/session/login_wording.h"
#include "os/users.h"

namespace rota::cli {

std::string preferred_shell() {
  const char* chosen = std::getenv("SHELL");
  if (chosen != nullptr && *chosen == '/') return chosen;
  const std::string own = os::find_account(UserId{::getuid()}).value_or(os::Account{}).shell;
  return own.empty() ? "/bin/sh" : own;
}

namespace {

RunOptions login_options() {
  RunOptions options;
  options.unbuffered = true;
  options.mpi = MpiChoice::None;
  options.session.login = true;
  return options;
}

client::Command login_command(client::Command command, RunOptions& options) {
  command.options.insert(
      command.options.end(),
      {{"jobid", 0, "JOB", "in this job of yours",
        client::set_parsed(options.target, parse_job_ref)},
       {"immediate", 'I', "[=SECONDS]", "give up if the job does not start at once",
        client::set_parsed(options.immediate, parse_patience)},
       {"quiet", 'Q', "", "say nothing but errors", client::set_flag(options.quiet)}});
  add_session_options(command.options, options.session);
  command.options = client::with_job_options(
      client::with_cluster_options(std::move(command.options), client::ClusterUse::Earliest),
      options.job, client::JobKind::Interactive);
  command.operands = client::Operands::EndOptions;
  return command;
}

// Options may follow the JOB.
tl::expected<std::vector<std::string>, int> read_job_and_command(
    const client::Command& command, const std::vector<std::string>& arguments,
    RunOptions& options) {
  auto line = read_command_line(command, arguments);
  if (!line) return tl::unexpected{line.error()};
  options.remember(command, *line);
  std::vector<std::string>& operands = line->operands;
  if (line->separated || operands.empty() || options.target) return std::move(operands);
  const Result<JobRef> job = parse_job_ref(operands.front());
  if (!job) return std::move(operands);
  options.target = *job;
  return read_job_and_command(command, {operands.begin() + 1, operands.end()}, options);
}

int open_shell(const client::Command& command, const std::vector<std::string>& arguments,
               RunOptions& options) {
  options.session.terminal = SessionOptions::Wish::IfPossible;
  auto words = read_job_and_command(command, arguments, options);
  if (!words) return words.error();
  if (words->empty()) words->push_back(preferred_shell());
  options.session.in_jobs_folder = options.target && options.job.spec.directory.empty();
  return run_command_with(LoginWording{command.name}, options, *words);
}

RunOptions ccm_options() {
  RunOptions options = login_options();
  options.job.spec.ccm = true;
  options.session.needs_ccm = true;
  return options;
}

}  // namespace

int shell(const std::vector<std::string>& arguments) {
  RunOptions options = login_options();
  const client::Command command = login_command(
      {.name = "rota shell",
       .usage = "[OPTIONS] [JOB] [-- COMMAND...]",
       .summary =
           "Makes a job, and gives you a shell on its first node; the job ends with the shell.\n"
           "With JOB, or inside a job, the shell is in that one, on the node that -w names."},
      options);
  return open_shell(command, arguments, options);
}

int ccmlogin(const std::vector<std::string>& arguments) {
  RunOptions options = ccm_options();
  options.session.x11 = SessionOptions::Wish::IfPossible;
  const client::Command command =
      login_command({.name = "ccmlogin",
                     .usage = "[OPTIONS] [JOB] [-- COMMAND...]",
                     .summary = "As `rota shell --ccm`, and with --x11 if there is a display.",
                     .options = {{"keep-environment", 'V', "", "", client::no_effect()}}},
                    options);
  return open_shell(command, arguments, options);
}

int ccmrun(const std::vector<std::string>& arguments) {
  RunOptions options = ccm_options();
  const client::Command command = login_command(
      {.name = "ccmrun",
       .usage = "[OPTIONS] COMMAND [ARGUMENT...]",
       .summary =
           "Runs one copy of COMMAND on the first node of a job in cluster compatibility mode.\n"
           "Outside a job, it makes one.",
       .options = {{"ssh", 0, "", "", client::no_effect()},
                   {"rsh", 0, "", "", client::no_effect()}}},
      options);
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  options.remember(command, *line);
  return run_command_with(LoginWording{command.name}, options, line->operands);
}

}  // namespace rota::cli
