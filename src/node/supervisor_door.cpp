#include "node/supervisor_door.h"

#include <algorithm>

#include "os/unix_socket.h"
#include "wire/requests.h"

namespace rota::node {

void SupervisorDoor::watch(os::PollSet& events) {
  connections_.remove_if([](const Connection& connection) { return connection.done; });
  for (Connection& connection : connections_) {
    events.watch(connection.socket.descriptor(), POLLIN,
                 [this, &connection] { receive(connection); });
  }
  events.watch(listener_.get(), POLLIN, [this] { accept(); });
}

void SupervisorDoor::accept() {
  while (os::Descriptor socket = os::accept_from(listener_.get())) {
    connections_.push_back({wire::FrameSocket{socket.release()}});
  }
}

bool SupervisorDoor::watched() {
  accept();  // A short job may end before its first turn of the loop.

  return std::any_of(connections_.begin(), connections_.end(),
                     [](const Connection& connection) { return !connection.done; });
}

void SupervisorDoor::receive(Connection& connection) {
  while (!connection.done) {
    const Result<std::optional<std::string>> frame = connection.socket.try_receive();
    connection.done = !frame;
    if (!frame || !*frame) return;
    // An order that only a newer agent knows is skipped: to hang up would say that the run is over.
    const Result<ToSupervisor> message = decode_for_supervisor(**frame);
    if (!message) continue;
    if (const auto* visit = std::get_if<Visit>(&*message)) {
      admit(connection, *visit);
    } else {
      handlers_.on_order(*message);
    }
  }
}

void SupervisorDoor::admit(Connection& connection, const Visit& visit) {
  const Result<void> allowed = check_visit(visit, launch_);
  connection.socket.queue(wire::encode(allowed ? wire::Response{wire::Done{}} : allowed.error()));
  connection.done = true;
  if (connection.socket.flush() && allowed) handlers_.on_client(std::move(connection.socket));
}

}  // namespace rota::node
