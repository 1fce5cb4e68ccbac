#include "compat/steps/salloc_command.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "cli/output.h"
#include "compat/steps/local_programs.h"
#include "os/environment.h"
#include "os/spawn.h"

namespace rota::compat {
namespace {

int become_salloc_command(const SallocCommand& command, const SlurmWording& wording) {
  if (::chdir(command.directory.c_str()) != 0) {
    const Failure failure = fail_errno("cannot enter the working folder " + command.directory);
    return wording.give_up(wording.error(failure.value().message));
  }
  ::clearenv();
  os::set_variables(command.environment);
  return wording.give_up(wording.error(replace_process(command.words).message));
}

// Slurm counts the signals by which people end a shell as success.
int salloc_status(ExitStatus exit) {
  if (exit.signal == 0) return exit.code;
  const bool meant = exit.signal == SIGHUP || exit.signal == SIGINT || exit.signal == SIGQUIT ||
                     exit.signal == SIGKILL;
  return meant ? 0 : cli::kFailure;
}

class CommandWatch {
 public:
  CommandWatch(const SallocCommand& command, pid_t child, const SlurmWording& wording)
      : command_(command), child_(child), wording_(wording) {}

  // Until the command has ended, or a hang-up has come.
  ExitStatus run(JobId job, cli::Allocation& allocation, os::SignalReader& signals,
                 os::SignalReader& children) {
    os::PollSet events;
    while (!exit_) {
      allocation.watch(events);
      for (os::SignalReader* reader : {&signals, &children}) {
        events.watch(reader->descriptor(), POLLIN, [this, reader] {
          while (const auto received = reader->next()) on_signal(received->signal);
        });
      }
      events.wait();
      const std::optional<JobState> end = allocation.end_state();
      if (!end || std::exchange(revoked_, true)) continue;
      cli::remark(wording_.ended_by_force(job, *end, allocation.end_note()));
      if (!exit_ && command_.kill_signal != 0) ::kill(child_, command_.kill_signal);
    }
    return *exit_;
  }

 private:
  // The command shares this process's group, so it gets what the terminal sends by itself.
  void on_signal(int signal) {
    if (exit_) return;
    if (signal == SIGTERM || signal == SIGHUP) ::kill(child_, signal);
    if (signal == SIGHUP) exit_ = ExitStatus{.signal = SIGHUP};
    int status = 0;
    if (signal == SIGCHLD && ::waitpid(child_, &status, WNOHANG) == child_)
      exit_ = os::exit_status(status);
  }

  const SallocCommand& command_;
  pid_t child_;
  const SlurmWording& wording_;
  std::optional<ExitStatus> exit_;
  bool revoked_ = false;
};

// A shell with job control that was killed has not given the terminal back.
void take_terminal_back(pid_t foreground) {
  if (foreground != ::getpgrp() || ::tcgetpgrp(STDIN_FILENO) == foreground) return;
  (void)std::signal(SIGTTOU, SIG_IGN);
  ::tcsetpgrp(STDIN_FILENO, foreground);
}

}  // namespace

int run_in_allocation(const SallocCommand& command, JobId job, cli::Allocation& allocation,
                      const SlurmWording& wording, os::SignalReader& signals) {
  const pid_t foreground = ::tcgetpgrp(STDIN_FILENO);
  Result<os::SignalReader> children = os::SignalReader::open({SIGCHLD});
  const Result<pid_t> child = children
                                  ? fork_to([&] { return become_salloc_command(command, wording); })
                                  : pass_on(children);
  if (!child) {
    allocation.cancel();
    return wording.give_up(wording.error(child.error().message));
  }
  const ExitStatus exit =
      CommandWatch{command, *child, wording}.run(job, allocation, signals, *children);
  take_terminal_back(foreground);
  if (allocation.end_state()) return salloc_status(exit);
  if (!command.quiet)
    cli::remark(wording.note(compose("Relinquishing job allocation {}", number(job))));
  signals.let_through(SIGINT);  // The controller may be away for a while.
  signals.let_through(SIGTERM);
  // The command may have cancelled the job just before.
  const Result<void> finished = allocation.finish(exit);
  if (!finished && finished.error().kind != ErrorKind::WrongState) {
    cli::remark(
        wording.note("the job's exit status was not recorded: " + finished.error().message));
  }
  return salloc_status(exit);
}

}  // namespace rota::compat
