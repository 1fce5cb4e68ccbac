// Channel: the two streams of bytes between another machine and the child that keeps its command.
//
// The server reads neither. Each request says how far its stream has come, so one that is repeated
// after a lost connection loses nothing and doubles nothing.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>

#include "web/child.h"

namespace rota::web {

inline constexpr const char* kCommandKeeper = "command-keeper";  // Its subcommand of rota-web.
inline constexpr std::size_t kMostChannelBytes = std::size_t{1} << 20U;  // In a request or answer.

class Channel {
 public:
  Channel(std::shared_ptr<Child> keeper, uid_t owner, Duration lease);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  // Has the keeper end the command, and waits a little for that.
  ~Channel();

  uid_t owner() const { return owner_; }
  // Whether its machine has been silent for the whole lease.
  bool is_forsaken() const { return Clock::now() > heard_.load() + lease_; }
  // Makes waiting calls return.
  void close() { closed_ = true; }

  // Whether whoever asked has stopped waiting.
  using Abandoned = std::function<bool()>;
  // `bytes` begin at `offset` of the input.
  Result<void> write(std::uint64_t offset, std::string_view bytes, const Abandoned& abandoned);
  // The output from `offset` on. It waits a while for some, and is empty after the end.
  Result<std::optional<std::string>> read(std::uint64_t offset, const Abandoned& abandoned);

 private:
  using Clock = std::chrono::steady_clock;

  // False if the wait ends for another reason.
  bool await(int descriptor, short events, Clock::time_point until,
             const Abandoned& abandoned) const;

  std::shared_ptr<Child> keeper_;
  Child::Streams streams_;
  uid_t owner_;
  Duration lease_;
  std::atomic<Clock::time_point> heard_;
  std::atomic<bool> closed_ = false;

  std::timed_mutex writing_;
  std::uint64_t written_ = 0;

  std::timed_mutex reading_;
  std::uint64_t confirmed_ = 0;
  std::string unconfirmed_;
};

}  // namespace rota::web
