// Frames in a byte stream: a four-byte big-endian length, then that many bytes.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/result.h"

namespace rota::wire {

// Invalid past kMaxMessageBytes.
Result<void> check_frame_size(std::size_t size);
void append_frame(std::string& stream, std::string_view frame);

// Its buffer grows with the bytes that arrive, not with the length that a peer claims.
class FrameReader {
 public:
  // Where the next bytes go. Never empty. It may move the buffer.
  std::span<char> room();
  // So many bytes were put at the start of room().
  void filled(std::size_t count) { end_ += count; }
  // The next whole frame, valid until room(). An oversize frame is refused from its length.
  Result<std::optional<std::string_view>> next();
  // Gives back memory that the unread bytes do not need. It may move the buffer, too.
  void trim();
  // The size of the buffer, or 0 if nothing in it is unread.
  std::size_t partial_bytes() const { return begin_ == end_ ? 0 : buffer_.size(); }

 private:
  std::string buffer_;
  std::size_t begin_ = 0;  // The unread bytes.
  std::size_t end_ = 0;
};

}  // namespace rota::wire
