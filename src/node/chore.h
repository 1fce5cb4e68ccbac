// Chore: a child of the supervisor that works outside the job's limits, such as an admin's hook.
// The last line that it prints is its reason for failing.
#pragma once

#include <functional>
#include <string>

#include "node/process_tree.h"
#include "os/poll_set.h"

namespace rota::node {

class Chore {
 public:
  // The child calls `work` with no input and no blocked signal, and exits with what that returns.
  // It still has the supervisor's descriptors.
  static Result<Chore> start(ProcessTree& tree, const std::function<int()>& work);

  pid_t process() const { return process_; }
  // Call this before each wait.
  void watch(os::PollSet& events);
  // Once it has ended. Safe to print.
  std::string last_words();

 private:
  bool read_some();

  pid_t process_ = 0;
  os::Descriptor output_;
  std::string tail_;
};

}  // namespace rota::node
