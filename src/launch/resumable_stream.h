// ResumableStream: one end of two ordered streams of messages that outlive their connections.
//
// A message is kept until the other end has counted it. On a new connection everything that is
// kept goes out again and the receiver drops repeats, so each message is acted on exactly once.
// A receiver that withholds its count makes unacknowledged_bytes() grow: that is the back-pressure.
#pragma once

#include <deque>
#include <string>

#include "launch/step_messages.h"

namespace rota::launch {

class ResumableStream {
 public:
  void send(std::string message);
  std::size_t unacknowledged_bytes() const { return bytes_; }
  void acknowledge(const Received& received);

  // Whether `arrival` is the next message, and not a repeat.
  bool accept(const Numbered& arrival);

  // The next frame for the current connection, or null. It lasts until the next change.
  const std::string* next_frame();
  // The frame that tells the other end of new arrivals, if there are any.
  std::optional<std::string> take_receipt();
  void begin_connection();

 private:
  std::deque<std::string> kept_;  // Encoded frames, numbered from `acknowledged_`.
  std::size_t bytes_ = 0;
  std::uint64_t acknowledged_ = 0;
  std::uint64_t transmitted_ = 0;  // On the current connection; never below `acknowledged_`.
  std::uint64_t received_ = 0;
  std::uint64_t receipted_ = 0;
};

}  // namespace rota::launch
