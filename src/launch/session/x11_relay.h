// X11Relay: one end of a step's forwarded X11 connections on one node.
//
// A connection's bytes are passed on unread. One whose reader falls kLongestBacklog behind is
// closed, so that a stopped program cannot fill the memory or hold up the step's other streams.
#pragma once

#include <functional>
#include <map>

#include "launch/step_messages.h"
#include "os/poll_set.h"

namespace rota::launch {

class X11Relay {
 public:
  static constexpr std::size_t kLongestBacklog = std::size_t{64} << 20U;
  static constexpr std::size_t kMostConnections = 256;

  explicit X11Relay(std::function<void(Forwarded)> send) : send_(std::move(send)) {}

  void add(std::uint32_t id, os::Descriptor socket);
  bool has(std::uint32_t id) const { return connections_.contains(id); }
  bool full() const { return connections_.size() >= kMostConnections; }
  // From the other end.
  void take(const Forwarded& part);
  // Call this before each wait. While `congested`, nothing is read.
  void watch(os::PollSet& events, bool congested);
  void close_all();

 private:
  struct Connection {
    os::Descriptor socket;  // Empty once it is over.
    std::string backlog;
    std::size_t written = 0;
    bool other_end_closed = false;
  };

  void read(std::uint32_t id, Connection& connection);
  void write(std::uint32_t id, Connection& connection);
  void close(std::uint32_t id, Connection& connection);

  std::function<void(Forwarded)> send_;
  std::map<std::uint32_t, Connection> connections_;
};

}  // namespace rota::launch
