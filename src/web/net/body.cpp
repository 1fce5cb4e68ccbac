#include "web/net/body.h"

#include <charconv>

namespace rota::web {
namespace {

// Without its CRLF.
std::optional<std::string> read_framing_line(Peer& peer) {
  constexpr std::size_t kLongest = 256;
  std::string line;
  while (!line.ends_with("\r\n")) {
    const std::string_view byte = peer.read(1);
    if (byte.empty() || line.size() > kLongest) return std::nullopt;
    line += byte;
  }
  line.resize(line.size() - 2);
  return line;
}

}  // namespace

bool read_counted_body(Peer& peer, std::uint64_t length, const Sink& sink) {
  while (length > 0) {
    const std::string_view bytes = peer.read(length);
    if (bytes.empty() || !sink(bytes)) return false;
    length -= bytes.size();
  }
  return true;
}

bool read_chunked_body(Peer& peer, const Sink& sink) {
  while (const std::optional<std::string> line = read_framing_line(peer)) {
    std::uint64_t length = 0;
    const char* end = line->data() + line->size();
    const auto [rest, error] = std::from_chars(line->data(), end, length, 16);
    if (error != std::errc{} || (rest != end && *rest != ';')) return false;
    if (!read_counted_body(peer, length, sink) || read_framing_line(peer) != "") return false;
    if (length == 0) return true;
  }
  return false;
}

}  // namespace rota::web
