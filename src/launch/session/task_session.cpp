#include "launch/session/task_session.h"

namespace rota::launch {

void TaskSession::open_display(const JobSite& site, const Start& order) {
  if (order.x11_cookie.empty()) return;
  display_.emplace([this](Forwarded part) { report_(std::move(part)); });
  if (const Result<void> opened = display_->open(site, order); !opened) {
    display_.reset();
    report_(Remark{opened.error().message});
  }
}

Result<os::Descriptor> TaskSession::open_terminal(const TerminalSetup& setup, const User& owner) {
  TaskTerminal terminal;
  Result<os::Descriptor> side = terminal.open(setup, owner);
  if (!side) return side;
  task_side_ = std::move(*side);
  return terminal_.emplace(std::move(terminal)).reader();
}

void TaskSession::adapt(TaskPlan& plan, os::Descriptor& side) {
  side = std::move(task_side_);
  if (!side && !display_) return;
  if (side) plan.streams = StandardDescriptors{side.get(), side.get(), side.get()};
  if (display_) plan.variables = overlay(std::move(plan.variables), display_->variables());
  plan.first_act = [this, controls = bool{side}]() -> Result<void> {
    Result<void> done = controls ? TaskTerminal::take_control() : Result<void>{};
    return done && display_ ? display_->write_authority() : done;
  };
}

std::optional<InputDemand> TaskSession::demand() const {
  return terminal_ ? std::optional{terminal_->demand()} : std::nullopt;
}

bool TaskSession::obey(const Order& order) {
  if (const auto* part = std::get_if<Forwarded>(&order)) {
    if (display_) display_->take(*part);
    return true;
  }
  if (const auto* size = std::get_if<WindowSize>(&order)) {
    if (terminal_) terminal_->resize(*size);
    return true;
  }
  const auto* input = std::get_if<Input>(&order);
  if (input == nullptr || !terminal_) return false;
  terminal_->add_input(input->bytes);
  return true;
}

void TaskSession::watch(os::PollSet& events, bool congested) {
  if (terminal_) terminal_->watch(events);
  if (display_) display_->watch(events, congested);
}

void TaskSession::close() {
  if (terminal_) terminal_->close();
  if (display_) display_->close();
}

}  // namespace rota::launch
