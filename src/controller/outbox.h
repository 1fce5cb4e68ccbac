// Outbox: hands messages to connections, and lets those that can wait ride with the next one.
//
// A write to a connection costs far more than the bytes in it. Under load, a node that is told that
// its report is stored soon gets a launch too, and the two then share a write.
#pragma once

#include <string>
#include <vector>

#include "controller/session.h"
#include "wire/net/event_loop.h"

namespace rota::controller {

class Outbox {
 public:
  Outbox(wire::EventLoop& loop, Duration longest_wait) : loop_(loop), longest_wait_(longest_wait) {}

  // After whatever waits for that connection.
  static void send(Session& session, std::string_view frame);
  void send_later(const std::shared_ptr<Session>& session, std::string frame);

 private:
  static void flush(Session& session);

  wire::EventLoop& loop_;
  Duration longest_wait_;
  std::vector<SessionRef> waiting_;
  wire::Subscription timer_;
};

}  // namespace rota::controller
