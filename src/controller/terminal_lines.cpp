#include "controller/terminal_lines.h"

#include "wire/node_messages.h"

namespace rota::controller {
namespace {

constexpr std::size_t kLinesPerMinute = 20;
constexpr std::size_t kMostHeldLines = 2000;
constexpr std::chrono::minutes kLongestHold{5};

}  // namespace

void TerminalLines::tell(const std::string& host, Session* session, UserId user, std::string text) {
  const std::size_t count = told_.count(user);
  if (count > kLinesPerMinute + 1) return;
  if (count > kLinesPerMinute) {
    text = "More notices are left out for a minute; see `rota queue` and `rota history`.";
  }
  std::string frame =
      wire::encode(wire::ToAgent{wire::TellUser{.users = {user}, .text = std::move(text)}});
  if (session != nullptr) return session->channel->send(frame);
  held_.push_back({std::chrono::steady_clock::now() + kLongestHold, host, std::move(frame)});
  drop_stale();
}

void TerminalLines::on_host_connected(Session& session) {
  drop_stale();
  const auto is_due = [&session](const Held& line) { return line.host == session.identity.name; };
  for (const Held& line : held_) {
    if (is_due(line)) session.channel->send(line.frame);
  }
  std::erase_if(held_, is_due);
}

void TerminalLines::drop_stale() {
  const auto now = std::chrono::steady_clock::now();
  while (!held_.empty() && (held_.size() > kMostHeldLines || held_.front().until <= now)) {
    held_.pop_front();
  }
}

}  // namespace rota::controller
