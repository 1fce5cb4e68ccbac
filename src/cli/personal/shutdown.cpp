#include "cli/personal/shutdown.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "model/text.h"
#include "os/files.h"
#include "os/poll_set.h"
#include "os/processes.h"

namespace rota::cli::personal {
namespace {

using Processes = std::vector<pid_t>;

constexpr Duration kPatience = std::chrono::seconds{5};
constexpr Duration kRetryWithoutPidfd{5};

struct Program {
  std::string_view name;
  std::string_view first_argument;  // Empty is any.
};

bool runs(pid_t process, const Program& program, const Folder& folder) {
  const std::string entry = compose("/proc/{}", process);
  struct stat status {};
  if (::stat(entry.c_str(), &status) != 0 || status.st_uid != ::geteuid()) return false;
  const std::string line = os::read_file(entry + "/cmdline").value_or("");
  const std::vector<std::string_view> words = split(line, '\0');
  if (words.size() < 2 || split(words[0], '/').back() != program.name) return false;
  if (!program.first_argument.empty() && words[1] != program.first_argument) return false;

  // Another cluster's folder may lie inside this one, so the path must go on with a daemon's name.
  const std::string prefix = folder.path + "/";
  return std::ranges::any_of(words, [&prefix](std::string_view word) {
    if (!word.starts_with(prefix)) return false;
    const std::vector<std::string_view> parts = split(word.substr(prefix.size()), '/');
    const bool node = parts[0].starts_with('n') && parse_unsigned(parts[0].substr(1));
    const bool other = parts[0] == kController || parts[0] == kGateway || parts[0] == kBroker;
    return (node || other) && (parts.size() == 1 || parts[1] == "spool");
  });
}

bool is_gone(pid_t process) {
  const auto status = os::process_status(process);
  return !status || status->dead;
}

// Returns those that still run.
Processes wait_until_gone(Processes processes, Duration patience) {
  const os::Instant deadline = os::Clock::now() + patience;
  for (const pid_t process : processes) {
    const os::Descriptor handle{static_cast<int>(::syscall(SYS_pidfd_open, process, 0))};
    while (!is_gone(process) && os::Clock::now() < deadline) {
      os::PollSet events;
      if (handle) events.watch(handle.get(), POLLIN, [] {});
      events.at(handle ? deadline : os::Clock::now() + kRetryWithoutPidfd, [] {});
      events.wait();
    }
  }
  std::erase_if(processes, is_gone);
  return processes;
}

void signal_all(const Processes& processes, int signal) {
  for (const pid_t process : processes) ::kill(process, signal);
}

Processes kill_all(const Processes& processes) {
  signal_all(processes, SIGKILL);
  return wait_until_gone(processes, kPatience);
}

// A child has its parent's command line until it execs. Signalling that would fail a job that is
// just starting, instead of cancelling it.
Processes find_running(const Folder& folder, const Program& program) {
  Processes found = os::all_processes();
  std::erase_if(found, [&](pid_t process) {
    if (!runs(process, program, folder)) return true;
    const auto status = os::process_status(process);
    return !status || runs(status->parent, program, folder);
  });
  return found;
}

// Returns those that outlast `patience`.
Processes terminate(const Processes& processes, Duration patience) {
  signal_all(processes, SIGTERM);
  signal_all(processes, SIGCONT);
  return wait_until_gone(processes, patience);
}

}  // namespace

bool stop_daemons(const Folder& folder) {
  constexpr Duration kSlurmPatience = std::chrono::minutes{3};
  const Processes brokers = find_running(folder, {"rota-tools", "slurm"});
  kill_all(terminate(brokers, kSlurmPatience));
  bool any = !brokers.empty();
  for (const std::string_view role : {"controller", "agent"}) {
    const Processes daemons = find_running(folder, {"rotad", role});
    kill_all(terminate(daemons, kPatience));
    any = any || !daemons.empty();
  }
  return any;
}

bool stop_supervisors(const Folder& folder, Duration kill_grace) {
  const Processes supervisors = find_running(folder, {"rota-supervisor", ""});
  kill_all(os::with_descendants(terminate(supervisors, kill_grace + kPatience)));
  return !supervisors.empty();
}

void kill_descendants() {
  while (true) {
    while (::waitpid(-1, nullptr, WNOHANG) > 0) {
    }
    const Processes family = os::with_descendants(os::children_of(::getpid()));
    // What outlasts SIGKILL is stuck in the kernel, and waiting for it would help nobody.
    if (family.empty() || !kill_all(family).empty()) return;
  }
}

}  // namespace rota::cli::personal
