// Console: the user's terminal and display, lent to a step. One that was asked for neither does
// nothing.
#pragma once

#include "cli/session/local_display.h"
#include "cli/session/raw_terminal.h"
#include "launch/step_client.h"

namespace rota::cli {

class Console {
 public:
  // Before the job is made, so that a bad display costs no wait.
  Result<void> forward_display();
  void ask_for_terminal() { wants_terminal_ = true; }

  // Takes the terminal, and says in `start` what the tasks get.
  void begin(launch::Start& start);
  bool has_terminal() const { return terminal_.has_value(); }
  // Call this before StepClient::watch().
  void watch(os::PollSet& events, launch::StepClient& step);
  // What the user should be told, or nothing. Refusals are told once.
  std::string take(std::size_t node, const launch::Forwarded& part, launch::StepClient& step);
  // Gives the terminal back.
  void end() { terminal_.reset(); }

 private:
  bool wants_terminal_ = false;
  std::size_t terminal_node_ = 0;
  std::optional<RawTerminal> terminal_;
  std::optional<LocalDisplay> display_;
  bool told_of_refusal_ = false;
};

}  // namespace rota::cli
