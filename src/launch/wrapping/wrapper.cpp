#include "launch/wrapping/wrapper.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "model/text.h"
#include "os/descriptor.h"
#include "os/environment.h"
#include "os/spawn.h"

namespace rota::launch {
namespace {

void unblock_all_signals() {
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

}  // namespace

void block_all_signals() {
  sigset_t all;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
}

void become_program(const std::vector<std::string>& command) {
  unblock_all_signals();
  const std::vector<char*> words = os::c_strings(command);
  ::execvp(words.front(), words.data());
  const int code = errno == ENOENT ? 127 : 126;
  const Failure failure = fail_errno("cannot run the program " + printable(command.front()));
  tell_failure({compose("{}: {}", os::own_variable("ROTA_NODE"), failure.value().message)});
  ::_exit(code);
}

void exit_as(ExitStatus exit) {
  if (exit.signal != 0) {
    ::prctl(PR_SET_DUMPABLE, 0);  // A core of the wrapper would replace the program's.
    sigset_t one;
    ::sigemptyset(&one);
    ::sigaddset(&one, exit.signal);
    ::kill(::getpid(), exit.signal);
    ::sigprocmask(SIG_UNBLOCK, &one, nullptr);
  }
  ::_exit(exit.shell_status());
}

int tell_failure(const Error& error) {
  (void)os::write_all(STDERR_FILENO, compose("rota: {}\n", error.message));
  return 1;
}

}  // namespace rota::launch
