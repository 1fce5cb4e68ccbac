#include "compat/steps/local_programs.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "cli/output.h"
#include "model/text.h"
#include "os/spawn.h"

namespace rota::compat {

Error replace_process(const std::vector<std::string>& command) {
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  const std::vector<char*> words = os::c_strings(command);
  const std::string& program = command.front();
  const std::string attempt = "cannot run the program " + printable(program);
  const std::string beside = "./" + program;
  ::execvp(program.c_str(), words.data());
  if (errno == ENOENT && program.find('/') == std::string::npos)
    ::execvp(beside.c_str(), words.data());
  const int cause = errno;
  Error failure = fail_errno(attempt).value();
  errno = cause;
  return failure;
}

Result<pid_t> fork_to(const std::function<int()>& body) {
  cli::flush_output();
  (void)std::signal(SIGCHLD, SIG_DFL);  // While it is ignored, a child leaves no status.
  const pid_t child = ::fork();
  if (child < 0) return fail_errno("cannot start a process");
  if (child == 0) ::_exit(body());
  return child;
}

ExitStatus await_child(pid_t child) {
  int status = 0;
  while (::waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) return {.code = cli::kFailure};
  }
  return os::exit_status(status);
}

}  // namespace rota::compat
