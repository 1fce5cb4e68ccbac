#include "node/process_tree.h"

#include <linux/sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include "launch/step_messages.h"
#include "node/job_entry.h"
#include "os/files.h"
#include "os/machine.h"
#include "os/processes.h"
#include "os/spawn.h"

namespace rota::node {
namespace {

constexpr ProcessMark kUnmarked{0};

std::vector<pid_t> family() { return os::with_descendants(os::children_of(::getpid())); }

// A signal to a group also reaches the child of a fork that is under way.
void kill_with_group(pid_t process) {
  const pid_t group = ::getpgid(process);
  if (group > 1 && group != ::getpgrp()) ::kill(-group, SIGKILL);
  ::kill(process, SIGKILL);
}

void send(const std::vector<pid_t>& processes, int signal) {
  for (const pid_t process : processes) {
    if (signal == SIGKILL) {
      kill_with_group(process);
    } else {
      ::sigqueue(process, signal, {.sival_int = launch::kFromSupervisor});
    }
  }
}

bool reads_pipe(pid_t process) {
  // The link is not followed, since it may lead to a file system that hangs.
  std::array<char, 8> target{};
  const ssize_t size =
      ::readlink(compose("/proc/{}/fd/0", process).c_str(), target.data(), target.size());
  return size > 0 && std::string_view{target.data(), target.size()}.starts_with("pipe:");
}

// Whether it catches the signal, or blocks it so as to wait for it. True if that cannot be learned.
bool heeds(pid_t process, int signal) {
  const std::string status = os::read_file(compose("/proc/{}/status", process)).value_or("");
  return std::ranges::any_of(std::array{"\nSigCgt:", "\nSigBlk:"}, [&](std::string_view key) {
    const std::size_t at = status.find(key);
    if (at == std::string::npos) return true;
    return ((std::strtoull(&status[at + key.size()], nullptr, 16) >>
             static_cast<unsigned>(signal - 1)) &
            1U) != 0;
  });
}

// Moving a process into a cgroup afterwards takes a lock that costs milliseconds.
pid_t fork_into(int cgroup) {
  clone_args request{};
  request.flags = CLONE_INTO_CGROUP;
  request.exit_signal = SIGCHLD;
  request.cgroup = static_cast<std::uint64_t>(cgroup);
  return static_cast<pid_t>(::syscall(SYS_clone3, &request, sizeof request));
}

std::chrono::microseconds to_duration(const timeval& time) {
  return std::chrono::seconds{time.tv_sec} + std::chrono::microseconds{time.tv_usec};
}

// prlimit() would need a capability that root lacks in many containers.
bool carries(pid_t process, const std::string& mark) {
  const std::string limits = os::read_file(compose("/proc/{}/limits", process)).value_or("");
  const std::size_t line = limits.find("Max file locks");
  return line != std::string::npos && limits.find(mark, line) < limits.find('\n', line);
}

}  // namespace

ProcessTree::ProcessTree(ProcessMark mark) : mark_(mark) { ::prctl(PR_SET_CHILD_SUBREAPER, 1); }

Result<pid_t> ProcessTree::fork_member(int cgroup) {
  const pid_t child = cgroup >= 0 ? fork_into(cgroup) : ::fork();
  if (child < 0) return fail_errno("cannot start a process");
  ::setpgid(child, 0);  // On both sides, because either may run first.
  if (child == 0) carry_mark(number(mark_));
  return child;
}

std::vector<pid_t> ProcessTree::members() { return family(); }

void ProcessTree::signal_groups(const std::vector<pid_t>& leaders, int signal) {
  std::vector<pid_t> members = family();
  std::erase_if(members, [&leaders](pid_t process) {
    return std::find(leaders.begin(), leaders.end(), ::getpgid(process)) == leaders.end();
  });
  // Without the supervisor's value: a `rota run` among these must pass the signal on.
  for (const pid_t process : os::with_descendants(members)) {
    if (signal == SIGKILL) {
      kill_with_group(process);
    } else {
      ::kill(process, signal);
    }
  }
}

void ProcessTree::signal_all(int signal) { send(family(), signal); }

void ProcessTree::signal_all_but_filters(int signal, pid_t script) {
  std::vector<pid_t> processes = family();
  std::erase_if(processes, [=](pid_t process) {
    return process != script && reads_pipe(process) && !heeds(process, signal);
  });
  send(processes, signal);
}

void ProcessTree::terminate(const std::vector<pid_t>& processes) {
  std::vector<pid_t> fresh;
  for (const pid_t process : processes) {
    if (terminated_.insert(process).second) fresh.push_back(process);
  }
  send(fresh, SIGTERM);
  send(fresh, SIGCONT);
}

void ProcessTree::terminate_orphans() {
  std::vector<pid_t> orphans = os::children_of(::getpid());
  std::erase_if(orphans, [this](pid_t process) { return terminated_.contains(process); });
  if (!orphans.empty()) terminate(os::with_descendants(orphans));
}

void ProcessTree::kill_children() { send(os::children_of(::getpid()), SIGKILL); }

ProcessTree::Remaining ProcessTree::reap(
    const std::function<void(pid_t, ExitStatus, const Usage&)>& on_exit) {
  constexpr int kMostAtOnce = 256;
  for (int count = 0; count < kMostAtOnce; ++count) {
    int status = 0;
    rusage used{};
    const pid_t child = ::wait4(-1, &status, WNOHANG | __WALL, &used);
    if (child <= 0) return child == 0 ? Remaining::Living : Remaining::None;
    user_cpu_ += to_duration(used.ru_utime);
    system_cpu_ += to_duration(used.ru_stime);
    peak_memory_kib_ = std::max<std::uint64_t>(peak_memory_kib_, used.ru_maxrss);
    terminated_.erase(child);
    on_exit(child, os::exit_status(status),
            {std::chrono::round<Duration>(to_duration(used.ru_utime)),
             std::chrono::round<Duration>(to_duration(used.ru_stime)),
             static_cast<std::uint64_t>(used.ru_maxrss)});
  }
  return Remaining::MoreToReap;
}

Usage ProcessTree::usage() const {
  return {std::chrono::round<Duration>(user_cpu_), std::chrono::round<Duration>(system_cpu_),
          peak_memory_kib_};
}

void ProcessTree::forget_usage() {
  user_cpu_ = system_cpu_ = {};
  peak_memory_kib_ = 0;
}

ProcessMark new_process_mark() {
  // A hard limit can only fall, and this agent may itself be running inside a job.
  rlimit limit{};
  ::getrlimit(RLIMIT_LOCKS, &limit);
  const std::uint64_t half = std::min<std::uint64_t>(limit.rlim_max, std::uint64_t{1} << 62U) / 2;
  if (half < std::uint64_t{1} << 32U) return kUnmarked;  // Too few numbers to be sure of a match.
  return ProcessMark{half + os::random_number() % half};
}

std::vector<pid_t> marked_processes(ProcessMark mark) {
  if (mark == kUnmarked) return {};
  const std::string text = compose(" {} ", number(mark));
  std::vector<pid_t> processes = os::all_processes();
  std::erase_if(processes, [&text](pid_t process) {
    return !carries(process, text) ||
           os::process_status(process).value_or(os::ProcessStatus{}).dead;
  });
  return processes;
}

bool kill_marked(ProcessMark mark) {
  if (mark == kUnmarked) return false;
  const std::string text = compose(" {} ", number(mark));
  std::vector<pid_t> processes = os::all_processes();
  std::reverse(processes.begin(), processes.end());  // The newest may not stay long.
  bool alive = false;
  for (const pid_t process : processes) {
    if (!carries(process, text)) continue;
    const std::optional<os::ProcessStatus> status = os::process_status(process);
    alive = alive || !status || !status->dead;
    send(os::with_descendants({process}), SIGKILL);
  }
  return alive;
}

}  // namespace rota::node
