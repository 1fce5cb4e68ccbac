// ProgramQueue: runs programs beside the event loop, a few at a time and for a bounded time, so
// that neither a flood of them nor one that hangs can hold up the controller.
//
// Owners take turns. Once the waiting programs fill the queue's memory, only owners with few
// waiting can add more, up to twice as much. What is dropped or fails is logged, in summary.
#pragma once

#include <deque>
#include <list>
#include <map>
#include <string>
#include <vector>

#include "model/ids.h"
#include "wire/net/event_loop.h"

namespace rota::controller {

struct Program {
  std::vector<std::string> arguments;  // The first is a path, or a name to look for in PATH.
  std::string variables;               // NAME=VALUE, each followed by a NUL.
  std::string input;
  UserId owner{};
  JobId job{};  // If set, two programs for it never run at once.

  void set_variable(std::string_view name, std::string_view value);
};

class ProgramQueue {
 public:
  // `purpose` is for the log: "mail about jobs".
  ProgramQueue(wire::EventLoop& loop, std::string purpose, std::size_t memory)
      : loop_(loop), purpose_(std::move(purpose)), memory_(memory) {}
  ProgramQueue(const ProgramQueue&) = delete;
  ProgramQueue& operator=(const ProgramQueue&) = delete;
  ~ProgramQueue();

  // Ask before each add(). A refusal is logged as a dropped program.
  bool admits(UserId owner);
  void add(Program program);
  // Logs it, and within a minute how often it came again.
  void complain(std::string trouble);

 private:
  struct Child {
    std::string name;
    JobId job{};
    int pid = 0;
    int descriptor = -1;  // Readable once it has ended.
    bool timed_out = false;
    wire::Subscription watch;
    wire::Subscription timer;
  };
  using Waiting = std::map<UserId, std::deque<Program>>;

  Waiting::iterator next_owner();
  void start_waiting();
  void start(Program program);
  void reap(std::list<Child>::iterator child);
  void sum_up_troubles();

  wire::EventLoop& loop_;
  std::string purpose_;
  std::size_t memory_;
  std::size_t used_ = 0;
  Waiting waiting_;
  UserId last_owner_{};
  std::list<Child> children_;
  wire::Subscription pause_;
  wire::Subscription silence_;  // Until the troubles are next summed up.
  std::map<std::string, std::size_t> troubles_;
};

}  // namespace rota::controller
