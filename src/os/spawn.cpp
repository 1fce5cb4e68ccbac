#include "os/spawn.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "os/descriptor.h"

namespace rota::os {
namespace {

// Goes by way of numbers above all that are involved, so that no move overwrites another's source.
void arrange(posix_spawn_file_actions_t& actions, const std::vector<int>& sources) {
  const int count = static_cast<int>(sources.size());
  int spare = count;
  for (const int source : sources) spare = std::max(spare, source + 1);
  std::vector<int> safe = sources;
  for (int& source : safe) {
    if (source < 0 || source >= count) continue;
    ::posix_spawn_file_actions_adddup2(&actions, source, spare);
    source = spare++;
  }
  int target = 0;
  for (const int source : safe) {
    if (source < 0) {
      ::posix_spawn_file_actions_addopen(&actions, target++, "/dev/null", O_RDWR, 0);
    } else {
      ::posix_spawn_file_actions_adddup2(&actions, source, target++);
    }
  }
  ::posix_spawn_file_actions_addclosefrom_np(&actions, count);
}

void reset_signals(posix_spawnattr_t& attributes) {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::posix_spawnattr_setsigmask(&attributes, &signals);
  // sigfillset() leaves out the C library's own two, which the program would then find ignored.
  std::memset(&signals, 0xff, sizeof signals);
  ::posix_spawnattr_setsigdefault(&attributes, &signals);
}

}  // namespace

Result<pid_t> spawn(const Command& command) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawnattr_init(&attributes);
  arrange(actions, command.descriptors);
  reset_signals(attributes);
  const int session = command.new_session ? POSIX_SPAWN_SETSID : 0;
  ::posix_spawnattr_setflags(
      &attributes, static_cast<short>(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | session));

  const std::vector<char*> arguments = c_strings(command.arguments);
  std::vector<char*> environment;
  if (command.environment) environment = c_strings(*command.environment);
  pid_t child = 0;
  const int error =
      ::posix_spawnp(&child, command.program.c_str(), &actions, &attributes, arguments.data(),
                     command.environment ? environment.data() : environ);
  ::posix_spawn_file_actions_destroy(&actions);
  ::posix_spawnattr_destroy(&attributes);
  if (error == 0) return child;
  errno = error;
  return fail_errno("cannot start " + command.program);
}

std::optional<ExitStatus> wait_for(pid_t child, Duration patience) {
  using SteadyClock = std::chrono::steady_clock;
  const SteadyClock::time_point deadline = SteadyClock::now() + patience;
  const Descriptor process{static_cast<int>(::syscall(SYS_pidfd_open, child, 0))};
  // Where pidfd_open is barred, poll() ignores the descriptor and only sleeps.
  const Duration longest_sleep{process ? 60'000 : 5};
  while (true) {
    int status = 0;
    if (::waitpid(child, &status, WNOHANG) == child) return exit_status(status);
    const auto left = std::chrono::ceil<Duration>(deadline - SteadyClock::now());
    if (left <= Duration::zero()) return std::nullopt;
    pollfd ended{.fd = process.get(), .events = POLLIN};
    ::poll(&ended, 1, static_cast<int>(std::min(left, longest_sleep).count()));
  }
}

ExitStatus exit_status(int wait_status) {
  if (WIFSIGNALED(wait_status)) return {.signal = WTERMSIG(wait_status)};
  return {.code = WEXITSTATUS(wait_status)};
}

std::vector<char*> c_strings(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> own_environment() {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

}  // namespace rota::os
