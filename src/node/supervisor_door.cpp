#include "node/supervisor_door.h"

#include "os/unix_socket.h"
#include "wire/requests.h"

namespace rota::node {

void SupervisorDoor::watch(os::PollSet& events) {
  connections_.remove_if([](const Connection& connection) { return connection.done; });
  for (Connection& connection : connections_) {
    events.watch(connection.socket.descriptor(), POLLIN,
                 [this, &connection] { connection.done = !receive(connection.socket); });
  }
  if (links_.line) events.watch(links_.line->descriptor(), POLLIN, [this] { read_line(); });
  events.watch(links_.listener.get(), POLLIN, [this] { accept(); });
}

void SupervisorDoor::accept() {
  while (os::Descriptor socket = os::accept_from(links_.listener.get())) {
    connections_.push_back({wire::FrameSocket{socket.release()}});
  }
}

void SupervisorDoor::read_line() {
  if (links_.line && !receive(*links_.line)) links_.line.reset();
}

bool SupervisorDoor::receive(wire::FrameSocket& socket) {
  while (true) {
    const Result<std::optional<std::string>> frame = socket.try_receive();
    if (!frame || !*frame) return frame.has_value();
    // An order that only a newer agent knows is skipped: to hang up would say that the run is over.
    const Result<ToSupervisor> message = decode_for_supervisor(**frame);
    if (!message) continue;
    if (const auto* visit = std::get_if<Visit>(&*message)) {
      admit(socket, *visit);
      return false;
    }
    handlers_.on_order(*message);
  }
}

void SupervisorDoor::admit(wire::FrameSocket& socket, const Visit& visit) {
  const Result<void> allowed = check_visit(visit, launch_);
  socket.queue(wire::encode(allowed ? wire::Response{wire::Done{}} : allowed.error()));
  if (socket.flush() && allowed) handlers_.on_client(std::move(socket));
}

}  // namespace rota::node
