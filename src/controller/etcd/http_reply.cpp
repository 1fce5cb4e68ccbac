#include "controller/etcd/http_reply.h"

#include <charconv>

#include "model/text.h"

namespace rota::etcd {
namespace {

using Body = Result<std::optional<std::string>>;

Failure not_http() { return fail("its answer is not HTTP/1.1"); }

std::optional<std::string_view> take_line(std::string_view& bytes) {
  const std::size_t end = bytes.find("\r\n");
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view line = bytes.substr(0, end);
  bytes.remove_prefix(end + 2);
  return line;
}

Body after_trailers(std::string_view bytes, const std::vector<std::string_view>& chunks) {
  while (const auto line = take_line(bytes)) {
    if (!line->empty()) continue;
    std::string body;
    for (const std::string_view chunk : chunks) body += chunk;
    return body;
  }
  return std::nullopt;
}

Body join_chunks(std::string_view bytes) {
  std::vector<std::string_view> chunks;
  while (const auto line = take_line(bytes)) {
    std::uint32_t size = 0;
    if (std::from_chars(line->data(), line->data() + line->size(), size, 16).ec != std::errc{}) {
      return not_http();
    }
    if (size == 0) return after_trailers(bytes, chunks);
    if (bytes.size() < std::size_t{size} + 2) break;
    if (bytes.substr(size, 2) != "\r\n") return not_http();
    chunks.push_back(bytes.substr(0, size));
    bytes.remove_prefix(std::size_t{size} + 2);
  }
  return std::nullopt;
}

Body after_headers(std::string_view bytes) {
  std::optional<std::uint64_t> length;
  bool chunked = false;
  while (const auto line = take_line(bytes)) {
    if (line->empty() && chunked) return join_chunks(bytes);
    if (line->empty()) {
      if (!length) return not_http();
      if (bytes.size() < *length) break;
      return std::string{bytes.substr(0, *length)};
    }
    const std::size_t colon = line->find(':');
    const std::string name = lower_case(line->substr(0, colon));
    const std::string_view value = trim(line->substr(colon + 1));
    if (name == "content-length") length = parse_unsigned(value);
    if (name == "transfer-encoding") chunked = lower_case(value) == "chunked";
  }
  return std::nullopt;
}

}  // namespace

Result<std::optional<HttpReply>> parse_http_reply(std::string_view bytes) {
  constexpr std::string_view kVersion = "HTTP/1.1 ";
  if (!kVersion.starts_with(bytes.substr(0, kVersion.size()))) return not_http();
  const auto first = take_line(bytes);
  if (!first) return std::nullopt;
  const auto status = parse_unsigned(first->substr(kVersion.size(), 3));
  if (!status) return not_http();
  Body body = after_headers(bytes);
  if (!body) return pass_on(body);
  std::optional<std::string>& whole = *body;
  if (!whole) return std::nullopt;
  return HttpReply{*status, std::move(*whole)};
}

}  // namespace rota::etcd
