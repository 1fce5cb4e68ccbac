// Peer: one connection, with or without TLS. No read or write waits past its deadline.
// One thread uses it; any other may call cut() and waiting_since().
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "web/net/tls.h"
#include "wire/descriptor.h"

struct ssl_st;

namespace rota::web {

class Peer {
 public:
  using Clock = std::chrono::steady_clock;

  Peer(wire::Descriptor socket, std::string address)
      : socket_(std::move(socket)), address_(std::move(address)) {}
  const std::string& address() const { return address_; }

  // Until end_head(), all reads together have one deadline. After it, each has its own.
  void begin_head();
  void end_head();
  bool shake_hands(const TlsContext& context);

  // Up to `most` bytes, good until the next call. Empty at the end, or after a failure.
  std::string_view read(std::size_t most);
  bool write(std::string_view bytes);
  bool has_hung_up() const;
  // Lets the peer read what was written: closing with input unread would reset the connection.
  void finish();

  // Since when it has owed a request or its body, or left the answer unread.
  std::optional<Clock::time_point> waiting_since() const;
  // Makes every call fail, also one that waits.
  void cut();
  // Only if it is between requests.
  void cut_if_idle();

 private:
  bool wait(short events, Clock::time_point deadline) const;
  // Whether to repeat a call that gave `result`, which is not a success.
  bool wait_to_repeat(long result, short events, Clock::time_point deadline) const;

  wire::Descriptor socket_;
  std::string address_;
  std::shared_ptr<ssl_st> tls_;
  std::string buffer_;
  std::size_t taken_ = 0;  // Of the buffer.
  std::atomic<bool> in_head_ = true;
  std::atomic<Clock::time_point> waiting_since_{Clock::now()};  // The epoch if it does not wait.
};

}  // namespace rota::web
