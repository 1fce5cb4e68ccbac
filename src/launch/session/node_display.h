// NodeDisplay: the display that a step's tasks get on one node, a port on the loopback address.
//
// Any user of the node can connect to it. The step's client checks each connection's cookie, which
// only the tasks' authority file holds.
#pragma once

#include "launch/session/x11_relay.h"
#include "launch/task_start.h"

namespace rota::launch {

class NodeDisplay {
 public:
  explicit NodeDisplay(std::function<void(Forwarded)> send) : relay_(std::move(send)) {}
  NodeDisplay(const NodeDisplay&) = delete;
  NodeDisplay& operator=(const NodeDisplay&) = delete;
  ~NodeDisplay();

  Result<void> open(const JobSite& site, const Start& order);
  Environment variables() const;
  // For a task, once it is its owner.
  Result<void> write_authority() const;
  void take(const Forwarded& part) { relay_.take(part); }
  void watch(os::PollSet& events, bool congested);
  void close();

 private:
  bool listen_as(std::uint32_t number);

  X11Relay relay_;
  std::vector<os::Descriptor> listeners_;
  std::uint32_t number_ = 0;
  std::uint32_t connections_ = 0;
  std::string cookie_;
  std::string authority_;
  bool in_spool_ = false;
};

}  // namespace rota::launch
