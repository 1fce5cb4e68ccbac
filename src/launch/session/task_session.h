// TaskSession: what an interactive step has on one node beyond pipes: a terminal for rank 0, and a
// display. For a step that asks for neither, every call does nothing.
#pragma once

#include "launch/session/node_display.h"
#include "launch/session/task_terminal.h"

namespace rota::launch {

class TaskSession {
 public:
  explicit TaskSession(std::function<void(const News&)> report) : report_(std::move(report)) {}

  // Tasks go without a display that cannot be had, and the client is told.
  void open_display(const JobSite& site, const Start& order);
  // Returns where the output is read. adapt() then gives rank 0 the terminal.
  Result<os::Descriptor> open_terminal(const TerminalSetup& setup, const User& owner);
  // `side` gets what must stay open until the task has started.
  void adapt(TaskPlan& plan, os::Descriptor& side);
  bool has_terminal() const { return terminal_.has_value(); }
  std::optional<InputDemand> demand() const;

  // Whether `order` was for the session.
  bool obey(const Order& order);
  void watch(os::PollSet& events, bool congested);
  void close();

 private:
  std::function<void(const News&)> report_;
  std::optional<TaskTerminal> terminal_;
  os::Descriptor task_side_;
  std::optional<NodeDisplay> display_;
};

}  // namespace rota::launch
