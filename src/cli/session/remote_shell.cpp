#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "cli/output.h"
#include "cli/run.h"
#include "cli/session/commands.h"
#include "cli/session/job_ssh.h"
#include "cli/session/login_wording.h"
#include "cli/session/node_login.h"
#include "model/host_list.h"
#include "model/text.h"
#include "os/spawn.h"
#include "os/users.h"

namespace rota::cli {
namespace {

constexpr std::string_view kRemoteShellHelp =
    "Usage: rota-rsh [-n] [-t] [-X] [-l USER] [USER@]NODE [COMMAND...]\n\n"
    "Runs COMMAND with your shell on a node of the job that you are in, as rsh or ssh would.\n"
    "What it leaves running lives until the job ends.\n\n"
    "  -n  read no input\n  -t  give it a terminal\n  -X  show its windows on this display\n\n"
    "Options of ssh that concern keys, ports and messages are ignored.\n";

// They tell of this host, or of the caller's place in a parallel program.
void forget_local_variables() {
  constexpr std::array<std::string_view, 6> kLocal = {
      "DISPLAY=", "XAUTHORITY=", "HOSTNAME=", "SSH_", "PMI_", "PMIX_"};
  for (const std::string& entry : os::own_environment()) {
    const auto starts = [&entry](std::string_view start) { return entry.starts_with(start); };
    if (std::any_of(kLocal.begin(), kLocal.end(), starts) && !starts("PMIX_MCA_"))
      ::unsetenv(entry.substr(0, entry.find('=')).c_str());
  }
}

Result<std::string> find_target(const SshLine& line, const JobHosts& hosts,
                                const std::string& user) {
  if (hosts.nodes.empty()) return fail("this works only inside a job; `rota shell` starts one");
  if (!line.user.empty() && line.user != user) {
    return fail("a job runs commands only as its owner, {}, and not as {}", user,
                in_quotes(line.user));
  }
  if (const std::size_t at = line.letters.find_first_of("DfGJLNORsWw"); at != std::string::npos)
    return fail("-{} needs real ssh; submit the job with --ccm, and call ssh", line.letters[at]);
  if (std::optional<std::string> node = hosts.find(line.host)) return *node;
  return fail("{} is not one of the job's nodes, which are {}", in_quotes(line.host),
              format_host_list(hosts.nodes));
}

SessionOptions::Wish terminal_wish(const SshLine& line) {
  const auto asked = std::count(line.letters.begin(), line.letters.end(), 't');
  if (line.has('T') || line.has('n')) return SessionOptions::Wish::No;
  if (asked > 1) return SessionOptions::Wish::Yes;
  return asked == 1 || line.command.empty() ? SessionOptions::Wish::IfPossible
                                            : SessionOptions::Wish::No;
}

// An account that may not log in can still own a job.
std::string command_shell(const os::Account& account) {
  const std::string& shell = account.shell;
  const bool runs_nothing =
      shell.empty() || shell.ends_with("/nologin") || shell.ends_with("/false");
  return runs_nothing ? "/bin/sh" : shell;
}

int run_remotely(const Result<SshLine>& line, const JobHosts& hosts) {
  const os::Account account = os::find_account(UserId{::getuid()}).value_or(os::Account{});
  const Result<std::string> node = line ? find_target(*line, hosts, account.name) : pass_on(line);
  if (!node) return report(node.error(), kRemoteShellFailure);
  RunOptions options = node_login_options(*node);
  options.session.terminal = terminal_wish(*line);
  if (line->has('n')) options.job.spec.input = "none";
  if (line->has('X') || line->has('Y')) {
    options.session.x11 = SessionOptions::Wish::IfPossible;
  } else {
    forget_local_variables();
  }
  std::vector<std::string> command = {command_shell(account)};
  if (!line->command.empty()) command.insert(command.end(), {"-c", join(line->command, " ")});
  return run_command_with(LoginWording{"rota-rsh"}, options, command);
}

// As ssh or rsh in cluster compatibility mode.
int stand_in_for(const std::string& program, const std::vector<std::string>& arguments) {
  const Result<SshLine> line = parse_ssh_line(arguments);
  const JobHosts hosts = JobHosts::of_own_job();
  const std::optional<std::string> node =
      line && !names_own_route(*line) ? hosts.find(line->host) : std::nullopt;
  if (!node) return exec_real_program(program, arguments);
  return program == "rsh" ? run_remotely(line, hosts) : exec_ssh_to_node(*node, arguments);
}

}  // namespace

int remote_shell(const std::vector<std::string>& arguments) {
  const std::string first = arguments.empty() ? "" : arguments.front();
  if (first == "--help") {
    print(kRemoteShellHelp);
    return 0;
  }
  if (first == "--as=ssh" || first == "--as=rsh")
    return stand_in_for(first.substr(first.find('=') + 1),
                        {arguments.begin() + 1, arguments.end()});
  if (first == kAsProxy && arguments.size() == 2) return carry_ssh_connection(arguments[1]);
  if (first == kAsServer && arguments.size() == 2) return exec_sshd(arguments[1]);
  return run_remotely(parse_ssh_line(arguments), JobHosts::of_own_job());
}

bool is_line_for_srun(const std::vector<std::string>& arguments) {
  return arguments.size() > 2 &&
         (arguments[0] == "--nodelist" || (arguments[0] == "-N" && parse_unsigned(arguments[1])));
}

}  // namespace rota::cli
