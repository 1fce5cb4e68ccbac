// TerminalLines: sends the agents lines for users' terminals, a few a minute for each user.
//
// A line for a host that is away waits a while: after a restart of the controller, jobs' ends and
// changed promises may be known before the login host is back.
#pragma once

#include <deque>
#include <string>

#include "controller/repeat_counter.h"
#include "controller/session.h"

namespace rota::controller {

class TerminalLines {
 public:
  // `session` is the host's, or null.
  void tell(const std::string& host, Session* session, UserId user, std::string text);
  void on_host_connected(Session& session);

 private:
  struct Held {
    std::chrono::steady_clock::time_point until;
    std::string host;
    std::string frame;
  };

  void drop_stale();

  RepeatCounter<UserId> told_;
  std::deque<Held> held_;
};

}  // namespace rota::controller
