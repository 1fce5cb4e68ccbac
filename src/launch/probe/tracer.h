// Tracer: follows a rank's threads and processes with ptrace, and takes their stacks.
//
// It is the program's parent, which Yama's default rule allows. It passes every signal on as it is,
// and calls a fault a crash only when the program does not survive it, since some use faults.
#pragma once

#include <sys/types.h>

#include <functional>
#include <map>

#include "launch/wrapping/reports.h"
#include "model/result.h"

namespace rota::launch::probe {

class Tracer {
 public:
  using Report = std::function<void(const StackTrace&)>;

  // `program` is a child. The caller blocks every signal.
  static Result<Tracer> seize(pid_t program, Report report);

  // `status` is waitpid()'s.
  void on_change(pid_t thread, int status);
  // Of the main thread of the process that has the MPI, or else of the youngest.
  void request_trace();

 private:
  Tracer(pid_t program, Report report) : program_(program), report_(std::move(report)) {}
  void on_signal(pid_t thread, int signal);
  void on_exiting(pid_t thread);
  void report_crash(StackTrace trace, int signal);

  pid_t program_;
  Report report_;
  pid_t wanted_ = 0;             // Its stack is taken at its next stop.
  std::map<pid_t, int> faults_;  // By thread, the last that went to a handler.
};

}  // namespace rota::launch::probe
