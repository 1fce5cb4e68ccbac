// Notifier: tells the admins that a node left or rejoined service, in the log, by the site's script
// and by mail. Programs run a few at a time and for a bounded time, so that a rack that fails at
// once, or a script that hangs, cannot hold up the controller.
#pragma once

#include <deque>
#include <list>
#include <string>
#include <vector>

#include "core/effects.h"
#include "model/settings.h"
#include "wire/net/event_loop.h"

namespace rota::controller {

class Notifier {
 public:
  explicit Notifier(wire::EventLoop& loop) : loop_(loop) {}
  Notifier(const Notifier&) = delete;
  Notifier& operator=(const Notifier&) = delete;
  ~Notifier();

  // The script gets NODE STATE REASON as arguments, and as ROTA_NODE, ROTA_STATE and ROTA_REASON.
  void tell(const Settings& settings, const core::NotifyAdmins& news);

 private:
  struct Program {
    std::vector<std::string> arguments;
    std::vector<std::string> variables;
    std::string input;
  };
  struct Child {
    std::string name;
    int pid = 0;
    int descriptor = -1;  // Readable once it has ended.
    wire::Subscription watch;
    wire::Subscription timer;
  };

  void start_waiting();
  void start(const Program& program);
  void reap(std::list<Child>::iterator child);

  wire::EventLoop& loop_;
  std::deque<Program> waiting_;
  std::list<Child> children_;
};

}  // namespace rota::controller
