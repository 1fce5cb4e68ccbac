#include "node/agent/peer_link.h"

#include <deque>

#include "model/limits.h"
#include "wire/versioned.h"

namespace rota::node {
namespace {

struct PeerFrame {
  std::uint64_t stream = 0;
  std::optional<std::string> frame;  // Empty closes the stream.
  ROTA_FIELDS(stream, frame)
};

constexpr std::size_t kLongestFrame = kMaxMessageBytes - 64;

}  // namespace

class PeerLink::Stream final : public wire::Channel, public std::enable_shared_from_this<Stream> {
 public:
  Stream(wire::EventLoop& loop, std::weak_ptr<PeerLink> link, StreamId id)
      : loop_(loop), link_(std::move(link)), id_(id) {}

  void start(Channel::Handlers handlers) override {
    handlers_ = std::make_shared<const Channel::Handlers>(std::move(handlers));
    deliver_soon();
  }

  void send(std::string_view frame) override {
    if (frame.size() > kLongestFrame) return break_off();
    if (const auto link = link_.lock()) link->send(id_, std::string{frame});
  }

  std::size_t unsent_bytes() const override {
    const auto link = link_.lock();
    return link ? link->unsent_bytes() : 0;
  }

  void pause(bool paused) override {
    paused_ = paused;
    deliver_soon();
  }

  void close() override {
    handlers_.reset();
    break_off();
  }

  void arrive(std::string frame) {
    arrived_bytes_ += frame.size();
    arrived_.push_back(std::move(frame));
    arrived_bytes_ > kMostQueuedBytes ? break_off() : deliver();
  }

  // Nothing more will arrive or leave.
  void detach() {
    link_.reset();
    detached_ = true;
    deliver_soon();
  }

 private:
  void break_off() {
    const auto link = link_.lock();
    detach();
    if (!link) return;
    link->send(id_, std::nullopt);
    link->streams_.erase(id_);
  }

  void deliver_soon() {
    loop_.post([self = shared_from_this()] { self->deliver(); });
  }

  void deliver() {
    while (handlers_ && !paused_ && !arrived_.empty()) {
      const std::string frame = std::move(arrived_.front());
      arrived_.pop_front();
      arrived_bytes_ -= frame.size();
      const auto handlers = handlers_;  // A handler may replace them.
      if (handlers->on_frame) handlers->on_frame(frame);
    }
    if (!detached_ || paused_) return;
    const auto handlers = std::exchange(handlers_, nullptr);
    if (handlers && handlers->on_close) handlers->on_close("the tunnel closed");
  }

  wire::EventLoop& loop_;
  std::weak_ptr<PeerLink> link_;
  StreamId id_;
  std::shared_ptr<const Channel::Handlers> handlers_;
  std::deque<std::string> arrived_;
  std::size_t arrived_bytes_ = 0;
  bool paused_ = false;
  bool detached_ = false;
};

void PeerLink::start(wire::ChannelPtr connection, Handlers handlers) {
  connection_ = std::move(connection);
  handlers_ = std::move(handlers);
  const auto self = shared_from_this();
  connection_->start({.on_frame = [self](std::string_view bytes) { self->on_frame(bytes); },
                      .on_close = [self](const std::string&) { self->close(); }});
  for (const std::string& bytes : std::exchange(early_, {})) connection_->send(bytes);
}

std::shared_ptr<PeerLink::Stream> PeerLink::add_stream(StreamId id) {
  last_stream_ = id;
  return streams_[id] = std::make_shared<Stream>(loop_, weak_from_this(), id);
}

wire::ChannelPtr PeerLink::open_stream() { return add_stream(last_stream_ + 1); }

void PeerLink::send(StreamId id, std::optional<std::string> frame) {
  std::string bytes = wire::encode_versioned(PeerFrame{id, std::move(frame)});
  if (connection_) return connection_->send(bytes);
  early_bytes_ += bytes.size();
  early_.push_back(std::move(bytes));
}

std::size_t PeerLink::unsent_bytes() const {
  return connection_ ? connection_->unsent_bytes() : early_bytes_;
}

void PeerLink::on_frame(std::string_view bytes) {
  Result<PeerFrame> message = wire::decode_versioned<PeerFrame>(bytes);
  if (!message) return close();
  if (handlers_.on_stream && message->stream > last_stream_) {
    handlers_.on_stream(add_stream(message->stream));
  }
  const auto found = streams_.find(message->stream);
  if (found == streams_.end()) return;
  const std::shared_ptr<Stream> stream = found->second;
  if (message->frame) return stream->arrive(std::move(*message->frame));
  streams_.erase(found);
  stream->detach();
}

void PeerLink::close() {
  const auto self = shared_from_this();
  for (const auto& [id, stream] : std::exchange(streams_, {})) stream->detach();
  if (connection_) connection_->close();
  const Handlers handlers = std::exchange(handlers_, {});
  if (handlers.on_close) handlers.on_close();
}

}  // namespace rota::node
