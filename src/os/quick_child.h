// QuickChild: starts a program after a few steps that may hang, without copying this process.
//
// fork(), the page faults that follow it on both sides, and dropping the copy at exec cost half as
// much as a trivial job. vfork() and posix_spawn() spare all that, but stall the caller for as long
// as an open() hangs. So this child shares the caller's memory while both run.
//
// Invariants:
//  - The child reads only this object, and makes only bare system calls: no malloc(), no errno.
//  - The object lives until the kernel says that the child has left the memory.
//  - The child keeps the caller's identity. The caller has one thread and no signal handler.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <array>
#include <atomic>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/result.h"

namespace rota::os {

class QuickChild : public std::enable_shared_from_this<QuickChild> {
 public:
  struct Program {
    std::vector<std::string> command;  // Found as by execvp(), in the PATH of `environment`.
    std::vector<std::string> environment;
    std::string pid_variable;  // Added to it, with the child's id.
    std::string attempt;
    const char* no_loader = "";    // The cause, if the file is there and exec says that it is not.
    std::string complaint_prefix;  // If not empty, a failure also goes to the child's stderr.
  };

  // Null where there is no such child: on other processors, and under the address sanitizer.
  static std::shared_ptr<QuickChild> make();

  // Each adds a step. One with an `attempt`, which opens the error's text, must succeed.
  void set_limit(int resource, rlimit limit);
  void set_umask(mode_t mask);
  void enter_folder(const std::string& path, const std::string& attempt);
  void open_as(int target, const std::string& path, int flags, const std::string& attempt);
  void copy(int source, int target);
  void close_from(int first);

  // The child leads a process group and blocks no signal. If a step fails it exits with 126, or
  // with 127 if a file or the program is missing.
  Result<pid_t> start(Program program);
  // Once the child has ended: why it never became the program, if it did not.
  std::optional<Error> failure() const;

 private:
  struct Step {
    long call = 0;
    std::array<long, 4> arguments{};
    const char* attempt = nullptr;
    int target = -1;  // For the descriptor that the call gives.
  };
  // All that is needed only until exec.
  struct Work {
    std::vector<Step> steps;
    std::list<std::string> texts;
    std::list<rlimit> limits;
    Program program;
    std::vector<std::string> paths;
    std::vector<char*> arguments;  // After a spare place, for a file that needs a shell.
    std::vector<char*> environment;
    char* pid_digits = nullptr;
    std::array<char, 32768> stack;  // NOLINT(*-member-init): untouched pages cost nothing.
  };

  const char* keep(const std::string& text);
  void prepare(Program program);
  static int run(void* self);
  long execute();
  int give_up(const char* attempt, const char* cause, bool missing);
  static void forget_departed();

  std::unique_ptr<Work> work_{new Work};
  std::atomic<pid_t> sharing_{1};  // The kernel clears it.
  const char* failed_attempt_ = nullptr;
  const char* failure_cause_ = nullptr;
  bool missing_ = false;
};

}  // namespace rota::os
