// StreamChannel: Channel on any Asio stream. Only this folder's sources include it.
//
// Invariants:
//  - At most one read and one write are in flight.
//  - No handler runs inside a call from the owner.
//  - Only the reading side reports the end, so frames that arrived before it are all delivered.
#pragma once

#include <sys/socket.h>

#include <asio/buffer.hpp>
#include <asio/error.hpp>
#include <asio/post.hpp>

#include "wire/framing.h"
#include "wire/net/asio_context.h"

namespace rota::wire {

// `Transport` has the `Stream` type, `describe(error_code)`, and `kLinger`: whether closing with
// unread input could destroy output that the peer has not read yet, as it can on TCP.
template <typename Transport>
class StreamChannel final : public Channel,
                            public std::enable_shared_from_this<StreamChannel<Transport>> {
 public:
  template <typename... Arguments>
  explicit StreamChannel(EventLoop& loop, Arguments&&... arguments)
      : loop_(loop), stream_(loop.context().io, std::forward<Arguments>(arguments)...) {}

  typename Transport::Stream& stream() { return stream_; }

  void start(Handlers handlers) override {
    if (state_ != State::Open) return;
    handlers_ = std::make_shared<const Handlers>(std::move(handlers));
    if (loop_.context().started_channels.insert(self()).second) deliver_soon();
  }

  void send(std::string_view frame) override {
    if (state_ != State::Open || cannot_write_) return;
    if (const auto allowed = check_frame_size(frame.size()); !allowed) {
      cannot_write_ = true;
      soon([reason = allowed.error().message](StreamChannel& channel) { channel.end(reason); });
      return;
    }
    const bool idle = unsent_bytes() == 0;
    append_frame(queued_, frame);
    if (idle) soon([](StreamChannel& channel) { channel.write(); });
  }

  std::size_t unsent_bytes() const override { return queued_.size() + sending_.size() - sent_; }

  void pause(bool paused) override {
    if (std::exchange(paused_, paused) && !paused) deliver_soon();
  }

  void close() override {
    if (state_ != State::Open) return;
    const auto kept = self();
    state_ = State::Closing;
    loop_.context().started_channels.erase(kept);
    handlers_.reset();
    continue_closing();
  }

  void abort() override {
    const auto kept = self();
    close();
    close_socket();
  }

 private:
  enum class State : std::uint8_t { Open, Closing, Closed };
  static constexpr Duration kClosingStall = std::chrono::seconds{30};
  // A small buffer is quick to get again, and thousands of idle connections would each keep two.
  static constexpr std::size_t kLeastKeptBytes = std::size_t{64} << 10U;
  static constexpr std::size_t kMostKeptBytes = std::size_t{1} << 20U;

  std::shared_ptr<StreamChannel> self() { return this->shared_from_this(); }

  template <typename Step>
  void soon(Step step) {
    loop_.post([kept = self(), step = std::move(step)] { step(*kept); });
  }

  void deliver_soon() {
    soon([](StreamChannel& channel) { channel.deliver(); });
  }

  void deliver() {
    while (handlers_ && !paused_) {
      const auto frame = incoming_.next();
      if (!frame) return end(frame.error().message);
      const std::optional<std::string_view>& whole = *frame;
      if (!whole) return read_error_ ? end(Transport::describe(read_error_)) : read();
      const auto handlers = handlers_;  // A handler may replace them.
      if (handlers->on_frame) handlers->on_frame(*whole);
    }
  }

  void read() {
    if (std::exchange(reading_, true)) return;
    const auto metered = handlers_ && handlers_->on_partial ? handlers_ : nullptr;
    if (metered) incoming_.trim();
    const std::span<char> room = incoming_.room();
    stream_.async_read_some(asio::buffer(room.data(), room.size()),
                            [kept = self()](const std::error_code& error, std::size_t count) {
                              kept->on_read(error, count);
                            });
    if (metered) metered->on_partial(incoming_.partial_bytes());
  }

  void on_read(const std::error_code& error, std::size_t count) {
    reading_ = false;
    read_error_ = error;
    if (state_ == State::Open) {
      incoming_.filled(count);
      deliver();
    } else if (state_ == State::Closing && !error) {
      read();
    } else if (unsent_bytes() == 0) {
      close_socket();
    }
  }

  void write() {
    if (state_ == State::Closed || writing_ || unsent_bytes() == 0) return;
    if (sending_.empty()) sending_.swap(queued_);
    writing_ = true;
    stream_.async_write_some(asio::buffer(sending_) + sent_,
                             [kept = self()](const std::error_code& error, std::size_t count) {
                               kept->on_written(error, count);
                             });
  }

  void on_written(const std::error_code& error, std::size_t count) {
    writing_ = false;
    if (state_ == State::Closed) return;
    sent_ += count;
    if (error) {
      cannot_write_ = true;
      queued_.clear();
      shut_down(SHUT_RDWR);  // Reading now ends after what has arrived.
    }
    if (error || sent_ == sending_.size()) {
      sent_ = 0;
      sending_.clear();
      const bool metered = handlers_ && handlers_->on_partial;
      const std::size_t size = sending_.capacity();
      if (metered || size < kLeastKeptBytes || size > kMostKeptBytes) sending_.shrink_to_fit();
    }
    if (state_ == State::Closing) return continue_closing();
    if (unsent_bytes() > 0) return write();
    if (const auto handlers = handlers_; handlers && handlers->on_drained) handlers->on_drained();
  }

  void continue_closing() {
    const bool written = unsent_bytes() == 0;
    if (written && (!Transport::kLinger || read_error_)) return close_socket();
    written ? shut_down(SHUT_WR) : write();
    if (!read_error_) read();  // And discard, so that a peer that is writing gets to read.
    deadline_ = loop_.after(kClosingStall, [this] { close_socket(); });
  }

  void end(const std::string& reason) {
    if (state_ != State::Open) return;
    const auto handlers = std::exchange(handlers_, nullptr);
    loop_.context().started_channels.erase(self());
    close_socket();
    if (handlers && handlers->on_close) handlers->on_close(reason);
  }

  void shut_down(int how) { ::shutdown(stream_.lowest_layer().native_handle(), how); }

  void close_socket() {
    state_ = State::Closed;
    deadline_.reset();
    std::error_code ignored;
    stream_.lowest_layer().close(ignored);
  }

  EventLoop& loop_;
  typename Transport::Stream stream_;
  std::shared_ptr<const Handlers> handlers_;
  State state_ = State::Open;
  Subscription deadline_;

  FrameReader incoming_;
  std::error_code read_error_;
  bool reading_ = false;
  bool paused_ = false;

  std::string sending_;  // Asio is reading it, so new frames go to `queued_`.
  std::size_t sent_ = 0;
  std::string queued_;
  bool writing_ = false;
  bool cannot_write_ = false;
};

}  // namespace rota::wire
