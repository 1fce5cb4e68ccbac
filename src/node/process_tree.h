// ProcessTree: containment that needs no privilege.
//
// The supervisor is a child subreaper, so no setsid or double fork takes a process out of its
// family, and waitpid() failing with ECHILD proves that none is left.
//
// If the supervisor is killed the family scatters. Its members are then found by a mark that fork,
// exec and setsid all keep and that `env -i` cannot drop: a random hard limit on file locks, which
// Linux has not enforced since 2.4.
#pragma once

#include <sys/types.h>

#include <functional>
#include <set>
#include <vector>

#include "node/run_record.h"

namespace rota::node {

class ProcessTree {
 public:
  enum class Remaining : std::uint8_t { None, Living, MoreToReap };

  explicit ProcessTree(ProcessMark mark);

  // As fork(), into the v2 cgroup whose descriptor is given. The child leads a process group.
  Result<pid_t> fork_member(int cgroup = -1);
  static std::vector<pid_t> members();
  // See launch::Containment.
  static void signal_groups(const std::vector<pid_t>& leaders, int signal);
  static void signal_all(int signal);
  // Spares those, but for `script`, that read a pipe and would die of the signal. A program that
  // saves its state may still write to its `tee`, which ends when the pipe does.
  static void signal_all_but_filters(int signal, pid_t script);
  // TERM and CONT, once for each process.
  void terminate(const std::vector<pid_t>& processes);
  // A child that was being forked during terminate() has missed it, and would sit out the
  // grace. It shows itself by being orphaned; the children of a TERM handler are not.
  void terminate_orphans();
  // One quick round. The dead leave their children to this process, so repeat it after reaping.
  static void kill_children();
  // Bounded, so that a job that forks without end cannot keep its supervisor here.
  Remaining reap(const std::function<void(pid_t, ExitStatus, const Usage&)>& on_exit);
  // Of all that have been reaped.
  Usage usage() const;
  void forget_usage();

 private:
  ProcessMark mark_;
  std::set<pid_t> terminated_;
  std::chrono::microseconds user_cpu_{};
  std::chrono::microseconds system_cpu_{};
  std::uint64_t peak_memory_kib_ = 0;
};

ProcessMark new_process_mark();
// The living processes that carry `mark`.
std::vector<pid_t> marked_processes(ProcessMark mark);
// Kills the processes that carry `mark`, and their descendants. Whether any was still alive.
bool kill_marked(ProcessMark mark);

}  // namespace rota::node
