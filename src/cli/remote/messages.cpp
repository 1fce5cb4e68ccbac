#include "cli/remote/messages.h"

#include "model/codec.h"
#include "model/limits.h"

namespace rota::cli::remote {
namespace {

constexpr std::size_t kLengthBytes = 4;  // The most significant first.

std::string with_length(const std::string& bytes) {
  std::string frame;
  for (const unsigned shift : {24U, 16U, 8U, 0U}) frame += static_cast<char>(bytes.size() >> shift);
  return frame + bytes;
}

}  // namespace

std::string framed(const ToKeeper& message) { return with_length(codec::encode(message)); }
std::string framed(const FromKeeper& message) { return with_length(codec::encode(message)); }

template <typename Message>
Result<std::optional<Message>> take_message(std::string& stream) {
  while (stream.size() >= kLengthBytes) {
    std::size_t size = 0;
    for (const char byte : stream.substr(0, kLengthBytes))
      size = size << 8U | static_cast<unsigned char>(byte);
    if (size > kMaxMessageBytes) {
      return fail("the command and its files are past the limit of {} MiB; use `rota cp` for data",
                  kMaxMessageBytes >> 20U);
    }
    if (stream.size() < kLengthBytes + size) break;
    Result<Message> message =
        codec::decode<Message>(std::string_view{stream}.substr(kLengthBytes, size));
    stream.erase(0, kLengthBytes + size);
    if (message) return std::optional{std::move(*message)};
  }
  return std::nullopt;
}

template Result<std::optional<ToKeeper>> take_message(std::string& stream);
template Result<std::optional<FromKeeper>> take_message(std::string& stream);

}  // namespace rota::cli::remote
