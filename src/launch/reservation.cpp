#include "launch/reservation.h"

namespace rota::launch {
namespace {

// Leaves `tunnel` open.
template <typename Answer>
Result<Answer> ask_supervisor(const std::string& agent_socket, const wire::TunnelCall& node,
                              bool launched, const StepFrame& question,
                              std::unique_ptr<NodeTunnel>& tunnel) {
  std::optional<Result<Answer>> answer;
  // The handlers run only inside the loop below.
  tunnel = std::make_unique<NodeTunnel>(
      agent_socket, node, launched,
      NodeTunnel::Handlers{.on_open = [&] { tunnel->send(encode_frame(question)); },
                           .on_frame =
                               [&](StepFrame& frame) {
                                 if (auto* given = std::get_if<Answer>(&frame))
                                   answer = std::move(*given);
                               },
                           .on_failure = [&](const Error& error) { answer = Failure{error}; }});
  os::PollSet events;
  while (!answer) {
    tunnel->watch(events);
    events.wait();
  }
  return std::move(*answer);
}

}  // namespace

Result<Reservation> reserve_step(const std::string& agent_socket,
                                 const wire::TunnelCall& first_node, const StepRequest& request) {
  std::unique_ptr<NodeTunnel> tunnel;
  Result<Granted> granted =
      ask_supervisor<Granted>(agent_socket, first_node, false, Reserve{request}, tunnel);
  if (!granted) return pass_on(granted);
  return Reservation{std::move(*granted), std::move(tunnel)};
}

Result<void> await_launch(const std::string& agent_socket, const wire::TunnelCall& node) {
  std::unique_ptr<NodeTunnel> tunnel;
  const Result<Ready> ready = ask_supervisor<Ready>(agent_socket, node, true, Ready{}, tunnel);
  return ready ? Result<void>{} : pass_on(ready);
}

}  // namespace rota::launch
