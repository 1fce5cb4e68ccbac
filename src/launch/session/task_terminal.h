// TaskTerminal: the pseudo-terminal of a step's first task. What is typed never reaches a disk.
#pragma once

#include "launch/step_messages.h"
#include "os/poll_set.h"

namespace rota::launch {

class TaskTerminal {
 public:
  // Returns the task's side, which belongs to `owner`.
  Result<os::Descriptor> open(const TerminalSetup& setup, const User& owner);
  // For the output, which ends in an error when no process has the terminal any more.
  Result<os::Descriptor> reader() const;
  // For the task, whose input is the terminal: it leads a session in there.
  static Result<void> take_control();

  // Empty is the end.
  void add_input(std::string_view bytes);
  InputDemand demand() const;
  void resize(WindowSize size) const;
  void watch(os::PollSet& events);
  // With the reader closed too, this hangs the terminal up.
  void close() { master_.reset(); }

 private:
  void feed();

  os::Descriptor master_;
  std::string unread_;
  std::uint64_t fed_ = 0;
};

}  // namespace rota::launch
