#include "launch/line_buffer.h"

#include <utility>

namespace rota::launch {

std::string LineBuffer::add(std::string_view bytes) {
  total_ += bytes.size();
  if (bytes.find('\n') == std::string_view::npos) {  // Much quicker than rfind() on binary data.
    held_ += bytes;
    return held_.size() >= kLongestLine ? take_rest() : std::string{};
  }
  const std::size_t whole = bytes.rfind('\n') + 1;
  std::string lines = std::exchange(held_, std::string{bytes.substr(whole)});
  lines += bytes.substr(0, whole);
  return lines;
}

Duration LineBuffer::patience() const {
  // Output that stops at a multiple of stdio's block was cut by the library, and the rest comes
  // with the next block. Anything else was flushed on purpose, as a prompt is.
  constexpr std::uint64_t kStdioBlock = 4096;
  return total_ % kStdioBlock == 0 ? std::chrono::seconds{30} : Duration{500};
}

std::string LineBuffer::take_rest() { return std::exchange(held_, {}); }

}  // namespace rota::launch
