#include "controller/outbox.h"

namespace rota::controller {

void Outbox::send(Session& session, std::string_view frame) {
  flush(session);
  session.channel->send(frame);
}

void Outbox::send_later(const std::shared_ptr<Session>& session, std::string frame) {
  if (waiting_.empty()) {
    timer_ = loop_.after(longest_wait_, [this] {
      for (const SessionRef& reference : std::exchange(waiting_, {})) {
        if (const std::shared_ptr<Session> due = reference.lock()) flush(*due);
      }
    });
  }
  if (session->held_back.empty()) waiting_.emplace_back(session);
  session->held_back.push_back(std::move(frame));
}

void Outbox::flush(Session& session) {
  for (const std::string& frame : session.held_back) session.channel->send(frame);
  session.held_back.clear();
}

}  // namespace rota::controller
