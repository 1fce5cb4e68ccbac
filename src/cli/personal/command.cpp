#include "cli/personal/command.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "cli/output.h"
#include "client/foreign_job.h"
#include "client/locate.h"
#include "model/text.h"
#include "os/spawn.h"

namespace rota::cli::personal {
namespace {

constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;

bool finds_rota_in(std::string_view path, std::string_view programs) {
  for (const std::string_view folder : split(path, ':')) {
    if (::access(compose("{}/rota", folder).c_str(), X_OK) == 0) return folder == programs;
  }
  return false;
}

Result<void> point_at_cluster(const Folder& folder) {
  const Result<std::string> programs = client::program_directory();
  const Result<std::string> compat = client::compat_directory();
  if (!programs || !compat) return pass_on(programs ? compat : programs);
  const char* path = std::getenv("PATH");
  const std::string rest = path != nullptr ? path : "/usr/local/bin:/usr/bin:/bin";
  // A folder such as /usr/bin holds more than Rota, which must not pass the user's own programs.
  const std::string own = finds_rota_in(rest, *programs) ? "" : *programs + ":";
  ::setenv("PATH", compose("{}:{}{}", *compat, own, rest).c_str(), 1);
  ::setenv("ROTA_DIR", folder.path.c_str(), 1);
  ::setenv("ROTA_SOCKET", folder.socket().c_str(), 1);
  return {};
}

[[noreturn]] void become(const std::vector<std::string>& command, const sigset_t& mask) {
  ::sigprocmask(SIG_SETMASK, &mask, nullptr);
  ::execvp(command.front().c_str(), os::c_strings(command).data());
  const int status = errno == ENOENT ? kNotFound : kCannotRun;
  ::_exit(report(fail_errno("cannot run " + command.front()).value(), status));
}

// A terminal signals its whole foreground group, so the command has that signal already. Only the
// hang-up goes to the session's leader alone.
bool must_pass_on(const siginfo_t& received) {
  return received.si_code != SI_KERNEL ||
         (received.si_signo == SIGHUP && ::getsid(0) == ::getpid());
}

}  // namespace

void leave_enclosing_job() {
  if (std::getenv("ROTA_JOB_ID") == nullptr && std::getenv("SLURM_JOB_ID") == nullptr) return;
  for (const std::string& entry : os::own_environment()) {
    const std::string name = entry.substr(0, entry.find('='));
    if (name == "ROTA_TIMEOUT" || client::locates_slurm(name)) continue;
    if (name.starts_with("ROTA_") || name.starts_with("SLURM_") || name.starts_with("SLURMD_")) {
      ::unsetenv(name.c_str());
    }
  }
}

void forget_granted_gpus() {
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"}) {
    ::unsetenv(name);
  }
}

Result<int> run_command(const Folder& folder, const std::vector<std::string>& command) {
  if (const auto pointed = point_at_cluster(folder); !pointed) return pass_on(pointed);
  // They stay blocked afterwards, so that a second Ctrl-C does not cut the shutdown short.
  sigset_t awaited;
  sigset_t before;
  ::sigemptyset(&awaited);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) {
    ::sigaddset(&awaited, signal);
  }
  ::sigprocmask(SIG_BLOCK, &awaited, &before);

  const pid_t child = ::fork();
  if (child < 0) return fail_errno("cannot run " + command.front());
  if (child == 0) become(command, before);
  int status = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t received{};
    const int signal = ::sigwaitinfo(&awaited, &received);
    if (signal > 0 && signal != SIGCHLD && must_pass_on(received)) ::kill(child, signal);
  }
  return os::exit_status(status).shell_status();
}

}  // namespace rota::cli::personal
