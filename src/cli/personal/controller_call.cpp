#include "cli/personal/controller_call.h"

#include "wire/frame_socket.h"
#include "wire/local_messages.h"

namespace rota::cli::personal {

Result<wire::Response> call_controller(const Folder& folder, const wire::Request& request,
                                       Duration patience) {
  Result<wire::FrameSocket> agent = wire::FrameSocket::connect(folder.socket());
  if (!agent) return pass_on(agent);
  return agent->send(wire::encode(wire::ControllerCall{wire::encode(request)}))
      .and_then([&] { return agent->receive(patience); })
      .and_then(wire::decode_response);
}

}  // namespace rota::cli::personal
