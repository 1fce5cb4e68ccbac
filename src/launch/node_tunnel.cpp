#include "launch/node_tunnel.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "model/time_text.h"
#include "wire/requests.h"

namespace rota::launch {

Result<void> check_cluster_is_up(const std::string& agent_socket) {
  if (::access(agent_socket.c_str(), F_OK) == 0 || errno != ENOENT) return {};
  return fail(ErrorKind::WrongState, "the cluster is down: there is no {}", agent_socket);
}

void NodeTunnel::send(std::string_view frame) {
  if (socket_) socket_->queue(frame);
}

void NodeTunnel::connect() {
  Result<wire::FrameSocket> socket = wire::FrameSocket::connect(agent_socket_);
  if (!socket) {
    if (const Result<void> up = check_cluster_is_up(agent_socket_); !up) return retry(up.error());
    const bool denied = socket.error().kind == ErrorKind::Denied;
    return retry(denied ? socket.error() : Error{socket.error().message, ErrorKind::Unavailable});
  }
  socket->queue(wire::encode(wire::LocalCall{call_}));
  socket_ = std::move(*socket);
}

void NodeTunnel::watch(os::PollSet& events) {
  if (failed_) return;
  if (!socket_ && os::Clock::now() >= retry_at_) connect();
  // After a failure that time is past, so the caller's wait ends and it can act.
  if (!socket_) return events.at(retry_at_, [] {});
  (void)socket_->flush();  // A failure shows in reading, after whatever came before it.
  events.watch(socket_->descriptor(), POLLIN | (socket_->unsent_bytes() > 0 ? POLLOUT : 0),
               [this] { receive(); });
  if (open_) return;
  events.at(outage_since_ + kStepPatience, [this] {
    if (!open_ && !failed_) retry({"no answer came", ErrorKind::Unavailable});
  });
}

void NodeTunnel::receive() {
  while (socket_) {
    const Result<std::optional<std::string>> bytes = socket_->try_receive();
    if (!bytes) return retry(bytes.error());
    if (!*bytes) return;
    if (const Result<void> taken = take(**bytes); !taken) return retry(taken.error());
  }
}

Result<void> NodeTunnel::take(std::string_view bytes) {
  if (open_) {
    Result<StepFrame> frame = decode_frame(bytes);
    if (!frame) return pass_on(frame);
    if (const auto* error = std::get_if<Error>(&*frame)) return Failure{*error};
    handlers_.on_frame(*frame);
    return {};
  }
  const Result<wire::Response> answer = wire::decode_response(bytes);
  if (!answer) return pass_on(answer);
  if (const auto* error = std::get_if<Error>(&*answer)) return Failure{*error};
  open_ = true;
  awaiting_launch_ = false;
  pause_ = {};
  handlers_.on_open();
  return {};
}

void NodeTunnel::retry(const Error& cause) {
  const os::Instant now = os::Clock::now();
  socket_.reset();
  if (std::exchange(open_, false)) outage_since_ = now;
  const bool may_pass = cause.kind == ErrorKind::Unavailable ||
                        (cause.kind == ErrorKind::NotFound && awaiting_launch_);
  if (may_pass && now < outage_since_ + kStepPatience) {
    retry_at_ = now + pause_;
    pause_ = std::min(pause_ + pause_ / 2 + Duration{5}, Duration{500});
    return;
  }
  failed_ = true;
  if (!may_pass) return handlers_.on_failure(cause);
  handlers_.on_failure({compose("{} has been out of reach for {}: {}", call_.node,
                                format_duration(kStepPatience), cause.message),
                        ErrorKind::Unavailable});
}

}  // namespace rota::launch
