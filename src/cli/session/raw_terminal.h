// RawTerminal: this process's input as a terminal that passes every key on.
//
// The modes are put back when it ends, and also when a signal ends the process. There is one at
// most.
#pragma once

#include <optional>

#include "launch/step_messages.h"
#include "os/poll_set.h"

namespace rota::cli {

class RawTerminal {
 public:
  // With `keeps_lines`, a line end in the output still returns the carriage.
  explicit RawTerminal(bool keeps_lines);
  RawTerminal(const RawTerminal&) = delete;
  RawTerminal& operator=(const RawTerminal&) = delete;
  ~RawTerminal();

  // As the terminal was. If the input is none, the defaults.
  const launch::TerminalSetup& setup() const { return setup_; }
  void watch(os::PollSet& events, std::function<void(launch::WindowSize)> on_resize);

 private:
  void make_raw() const;

  bool keeps_lines_;
  launch::TerminalSetup setup_;
  std::optional<os::SignalReader> signals_;  // Empty if the input is no terminal.
};

}  // namespace rota::cli
