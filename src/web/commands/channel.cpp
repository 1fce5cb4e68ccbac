#include "web/commands/channel.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace rota::web {
namespace {

constexpr Duration kLongestChannelWait = std::chrono::seconds{10};

Failure channel_is_busy() {
  return fail(ErrorKind::Unavailable, "the command is busy; send the request again");
}

}  // namespace

Channel::Channel(std::shared_ptr<Child> keeper, uid_t owner, Duration lease)
    : keeper_(std::move(keeper)),
      streams_(keeper_->take_streams()),
      owner_(owner),
      lease_(lease),
      heard_(Clock::now()) {}

Channel::~Channel() {
  streams_ = {};
  (void)keeper_->next(kLongestChannelWait / 2);  // Its stderr closes as it ends.
}

bool Channel::await(int descriptor, short events, Clock::time_point until,
                    const Abandoned& abandoned) const {
  while (!closed_ && Clock::now() < until) {
    pollfd wanted{.fd = descriptor, .events = events};
    if (::poll(&wanted, 1, 250) > 0) return true;
    if (abandoned()) break;
  }
  return false;
}

Result<void> Channel::write(std::uint64_t offset, std::string_view bytes,
                            const Abandoned& abandoned) {
  heard_ = Clock::now();
  const Clock::time_point until = Clock::now() + kLongestChannelWait;
  const std::unique_lock lock{writing_, kLongestChannelWait};
  if (!lock) return channel_is_busy();
  if (offset > written_) return fail("offset: the input has only {} bytes so far", written_);
  bytes.remove_prefix(std::min<std::uint64_t>(written_ - offset, bytes.size()));
  while (!bytes.empty()) {
    if (!await(streams_.input.get(), POLLOUT, until, abandoned)) return channel_is_busy();
    ssize_t count = ::write(streams_.input.get(), bytes.data(), bytes.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) continue;
    if (count < 0) count = std::ssize(bytes);  // It has ended, as its output will say.
    written_ += static_cast<std::uint64_t>(count);
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return {};
}

Result<std::optional<std::string>> Channel::read(std::uint64_t offset, const Abandoned& abandoned) {
  heard_ = Clock::now();
  const Clock::time_point until = Clock::now() + std::min(kLongestChannelWait, lease_ / 3);
  const std::unique_lock lock{reading_, 2 * kLongestChannelWait};
  if (!lock) return channel_is_busy();
  if (offset < confirmed_ || offset - confirmed_ > unconfirmed_.size()) {
    return fail("offset: the output can be read only from {} to {}", confirmed_,
                confirmed_ + unconfirmed_.size());
  }
  unconfirmed_.erase(0, offset - confirmed_);
  confirmed_ = offset;
  if (!unconfirmed_.empty() || !await(streams_.output.get(), POLLIN, until, abandoned))
    return unconfirmed_;
  std::array<char, 65536> block{};
  while (unconfirmed_.size() + block.size() <= kMostChannelBytes) {
    const ssize_t count = ::read(streams_.output.get(), block.data(), block.size());
    if (count == 0 && unconfirmed_.empty()) return std::nullopt;
    if (count <= 0) break;
    unconfirmed_.append(block.data(), static_cast<std::size_t>(count));
  }
  return unconfirmed_;
}

}  // namespace rota::web
