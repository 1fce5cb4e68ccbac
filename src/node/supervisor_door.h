// SupervisorDoor: the supervisor's socket. Only the agent's user can connect to it; the agent
// connects once to pass on orders, and once for each tunnel.
#pragma once

#include <functional>
#include <list>

#include "node/supervisor_messages.h"
#include "os/poll_set.h"
#include "wire/frame_socket.h"

namespace rota::node {

class SupervisorDoor {
 public:
  struct Handlers {
    std::function<void(const ToSupervisor&)> on_order;
    std::function<void(wire::FrameSocket)> on_client;  // A tunnel that has been admitted.
  };

  SupervisorDoor(os::Descriptor listener, const wire::Launch& launch, Handlers handlers)
      : listener_(std::move(listener)), launch_(launch), handlers_(std::move(handlers)) {}

  // Call this before each wait.
  void watch(os::PollSet& events);
  // Whether an agent will see this socket close.
  bool watched();

 private:
  struct Connection {
    wire::FrameSocket socket;

    bool done = false;
  };

  void accept();
  void receive(Connection& connection);
  void admit(Connection& connection, const Visit& visit);

  os::Descriptor listener_;
  const wire::Launch& launch_;
  Handlers handlers_;
  std::list<Connection> connections_;
};

}  // namespace rota::node
