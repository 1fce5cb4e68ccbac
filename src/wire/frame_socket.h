// FrameSocket: Channel's frames on a Unix socket, without Asio, for `rota` and the supervisor.
// It never raises SIGPIPE. Every failure is of kind Unavailable unless said otherwise.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/result.h"
#include "model/time.h"
#include "wire/descriptor.h"
#include "wire/framing.h"

namespace rota::wire {

class FrameSocket {
 public:
  // Takes over a connected socket.
  explicit FrameSocket(int descriptor) : descriptor_(descriptor) {}
  // `path` may be longer than sockaddr_un allows. NotFound if there is no such file, Denied if
  // it may not be opened.
  static Result<FrameSocket> connect(const std::string& path);

  // Blocking use. A frame past kMaxMessageBytes is Invalid.
  Result<void> send(std::string_view frame);
  Result<std::string> receive(std::optional<Duration> timeout = std::nullopt);

  // Use from a poll loop: none of these blocks.
  int descriptor() const { return descriptor_.get(); }
  void queue(std::string_view frame);
  std::size_t unsent_bytes() const { return outgoing_.size() - sent_; }
  // Writes as much as the socket takes.
  Result<void> flush();
  // The next whole frame, if one has arrived. Call it until it gives none.
  Result<std::optional<std::string>> try_receive();

 private:
  Descriptor descriptor_;
  FrameReader incoming_;
  std::string outgoing_;
  std::size_t sent_ = 0;  // Of `outgoing_`.
};

}  // namespace rota::wire
