// SupervisorDoor: the supervisor's line and socket, during one run. Only the agent's user can
// connect to the socket: once for each tunnel, and a later agent once more, to pass on orders.
#pragma once

#include <functional>
#include <list>
#include <optional>

#include "node/supervisor_messages.h"
#include "os/poll_set.h"
#include "wire/frame_socket.h"

namespace rota::node {

// What lasts from one run to the next.
struct SupervisorLinks {
  std::optional<wire::FrameSocket> line;  // Empty once the agent has closed it.
  os::Descriptor listener;
};

class SupervisorDoor {
 public:
  struct Handlers {
    std::function<void(const ToSupervisor&)> on_order;
    std::function<void(wire::FrameSocket)> on_client;  // A tunnel that has been admitted.
  };

  SupervisorDoor(SupervisorLinks& links, const wire::Launch& launch, Handlers handlers)
      : links_(links), launch_(launch), handlers_(std::move(handlers)) {}

  // Call this once at first: orders that were read with the assignment end no wait.
  void read_line();
  // Call this before each wait.
  void watch(os::PollSet& events);

 private:
  struct Connection {
    wire::FrameSocket socket;
    bool done = false;
  };

  void accept();
  // Whether the socket is still to be read.
  bool receive(wire::FrameSocket& socket);
  void admit(wire::FrameSocket& socket, const Visit& visit);

  SupervisorLinks& links_;
  const wire::Launch& launch_;
  Handlers handlers_;
  std::list<Connection> connections_;
};

}  // namespace rota::node
