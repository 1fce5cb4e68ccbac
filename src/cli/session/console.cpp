#include "cli/session/console.h"

namespace rota::cli {

Result<void> Console::forward_display() {
  return LocalDisplay::open().map([this](LocalDisplay display) { display_ = std::move(display); });
}

void Console::begin(launch::Start& start) {
  if (display_) start.x11_cookie = display_->offered_cookie();
  if (!wants_terminal_) return;
  start.terminal = terminal_.emplace(start.layout.task_count() > 1).setup();
  start.input_rank = 0;
  start.whole_lines = false;
  terminal_node_ = start.layout.rank_nodes().front();
}

void Console::watch(os::PollSet& events, launch::StepClient& step) {
  if (display_) display_->watch(events, step.congested());
  if (!terminal_) return;
  terminal_->watch(events,
                   [this, &step](launch::WindowSize size) { step.send(terminal_node_, size); });
}

std::string Console::take(std::size_t node, const launch::Forwarded& part,
                          launch::StepClient& step) {
  if (!display_) return "";
  const Result<void> taken = display_->take(
      node, part,
      [&step](std::size_t to, launch::Forwarded reply) { step.send(to, std::move(reply)); });
  return taken || std::exchange(told_of_refusal_, true) ? "" : taken.error().message;
}

}  // namespace rota::cli
