#include "wire/frame_socket.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "wire/unix_socket.h"

namespace rota::wire {
namespace {

using Clock = std::chrono::steady_clock;

Failure broken() {
  Failure failure = fail_errno("the connection broke");
  failure.value().kind = ErrorKind::Unavailable;
  return failure;
}

Result<void> wait_for(int descriptor, short events, std::optional<Clock::time_point> deadline) {
  while (true) {
    int milliseconds = -1;
    if (deadline) {
      const Duration left = std::chrono::ceil<Duration>(*deadline - Clock::now());
      milliseconds = static_cast<int>(std::clamp<Duration::rep>(left.count(), 0, INT_MAX));
    }
    pollfd watched{.fd = descriptor, .events = events};
    const int ready = ::poll(&watched, 1, milliseconds);
    if (ready > 0) return {};
    if (ready < 0 && errno != EINTR) return broken();
    if (milliseconds == 0) return fail(ErrorKind::Unavailable, "no answer came in time");
  }
}

}  // namespace

Result<FrameSocket> FrameSocket::connect(const std::string& path) {
  Result<Descriptor> socket = connect_unix(path);
  if (!socket) return pass_on(socket);
  return FrameSocket{socket->release()};
}

Result<void> FrameSocket::send(std::string_view frame) {
  if (auto allowed = check_frame_size(frame.size()); !allowed) return allowed;
  queue(frame);
  while (true) {
    if (auto flushed = flush(); !flushed || unsent_bytes() == 0) return flushed;
    if (auto ready = wait_for(descriptor(), POLLOUT, std::nullopt); !ready) return ready;
  }
}

Result<std::string> FrameSocket::receive(std::optional<Duration> timeout) {
  constexpr Duration kLongest = std::chrono::years{100};  // The clock counts nanoseconds.
  std::optional<Clock::time_point> deadline;
  if (timeout) deadline = Clock::now() + std::min(*timeout, kLongest);
  while (true) {
    auto frame = try_receive();
    if (!frame) return pass_on(frame);
    if (std::optional<std::string>& whole = *frame) return std::move(*whole);
    if (const auto ready = wait_for(descriptor(), POLLIN, deadline); !ready) return pass_on(ready);
  }
}

void FrameSocket::queue(std::string_view frame) { append_frame(outgoing_, frame); }

Result<void> FrameSocket::flush() {
  while (unsent_bytes() > 0) {
    const ssize_t count =
        ::send(descriptor(), outgoing_.data() + sent_, unsent_bytes(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count >= 0) {
      sent_ += static_cast<std::size_t>(count);
    } else if (errno == EAGAIN) {
      break;
    } else if (errno != EINTR) {
      return broken();
    }
  }
  // Waiting until half is sent keeps the copying linear.
  if (sent_ >= unsent_bytes()) outgoing_.erase(0, std::exchange(sent_, 0));
  return {};
}

Result<std::optional<std::string>> FrameSocket::try_receive() {
  while (true) {
    const auto frame = incoming_.next();
    if (!frame) return pass_on(frame);
    if (const std::optional<std::string_view>& whole = *frame) return std::string{*whole};
    const std::span<char> room = incoming_.room();
    const ssize_t count = ::recv(descriptor(), room.data(), room.size(), MSG_DONTWAIT);
    if (count == 0) return fail(ErrorKind::Unavailable, "the other side closed the connection");
    if (count > 0) {
      incoming_.filled(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      return std::nullopt;
    } else if (errno != EINTR) {
      return broken();
    }
  }
}

}  // namespace rota::wire
