#include "launch/reservation.h"

namespace rota::launch {

Result<Reservation> reserve_step(const std::string& agent_socket,
                                 const wire::TunnelCall& first_node, const StepRequest& request) {
  std::optional<Result<Granted>> answer;
  std::unique_ptr<NodeTunnel> tunnel;
  // The handlers run only inside the loop below.
  tunnel = std::make_unique<NodeTunnel>(
      agent_socket, first_node, false,
      NodeTunnel::Handlers{.on_open = [&] { tunnel->send(encode_frame(Reserve{request})); },
                           .on_frame =
                               [&](StepFrame& frame) {
                                 if (auto* granted = std::get_if<Granted>(&frame))
                                   answer = std::move(*granted);
                               },
                           .on_failure = [&](const Error& error) { answer = Failure{error}; }});
  os::PollSet events;
  while (!answer) {
    tunnel->watch(events);
    events.wait();
  }
  if (!*answer) return pass_on(*answer);
  return Reservation{std::move(**answer), std::move(tunnel)};
}

}  // namespace rota::launch
