#include "wire/framing.h"

#include <algorithm>
#include <cstring>

#include "model/limits.h"

namespace rota::wire {
namespace {

constexpr std::size_t kPrefixBytes = 4;
constexpr std::size_t kFirstBufferBytes = std::size_t{4} << 10U;
constexpr std::size_t kSteadyBufferBytes = std::size_t{256} << 10U;

}  // namespace

Result<void> check_frame_size(std::size_t size) {
  if (size <= kMaxMessageBytes) return {};
  return fail("a message of {} bytes is past the limit of {} MiB", size, kMaxMessageBytes >> 20U);
}

void append_frame(std::string& stream, std::string_view frame) {
  for (const unsigned shift : {24U, 16U, 8U, 0U}) {
    stream.push_back(static_cast<char>(frame.size() >> shift));
  }
  stream.append(frame);
}

std::span<char> FrameReader::room() {
  const bool was_full = end_ == buffer_.size();
  if (begin_ > 0) {
    std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    end_ -= begin_;
    begin_ = 0;
  }
  if (end_ == buffer_.size() || (was_full && buffer_.size() < kSteadyBufferBytes)) {
    const std::size_t largest = std::max(kPrefixBytes + kMaxMessageBytes, end_ + kFirstBufferBytes);
    buffer_.resize(std::clamp(2 * buffer_.size(), kFirstBufferBytes, largest));
  } else if (end_ == 0 && buffer_.size() > kSteadyBufferBytes) {
    buffer_.resize(kSteadyBufferBytes);
    buffer_.shrink_to_fit();
  }
  return std::span<char>{buffer_}.subspan(end_);
}

void FrameReader::trim() {
  const std::size_t unread = end_ - begin_;
  if (buffer_.size() <= std::max(kFirstBufferBytes, 4 * unread)) return;
  std::string smaller(std::max(kFirstBufferBytes, 2 * unread), '\0');
  buffer_.copy(smaller.data(), unread, begin_);
  buffer_.swap(smaller);
  begin_ = 0;
  end_ = unread;
}

Result<std::optional<std::string_view>> FrameReader::next() {
  const std::string_view unread = std::string_view{buffer_}.substr(begin_, end_ - begin_);
  if (unread.size() < kPrefixBytes) return std::nullopt;
  std::size_t size = 0;
  for (const char byte : unread.substr(0, kPrefixBytes)) {
    size = (size << 8U) | static_cast<unsigned char>(byte);
  }
  if (const auto allowed = check_frame_size(size); !allowed) return pass_on(allowed);
  if (unread.size() - kPrefixBytes < size) return std::nullopt;
  begin_ += kPrefixBytes + size;
  return unread.substr(kPrefixBytes, size);
}

}  // namespace rota::wire
