#include "node/agent/tunnels.h"

#include "launch/step_messages.h"
#include "model/limits.h"
#include "node/agent/client_channel.h"
#include "node/agent/log.h"
#include "wire/requests.h"

namespace rota::node {
namespace {

constexpr Duration kLaunchTime = std::chrono::seconds{1};
constexpr std::size_t kThrottleBytes = std::size_t{1} << 20U;
constexpr Duration kThrottleTime{10};

// Passes frames both ways. A client is not read until it has been let in, nor while its frames
// pile up; so what it sends stays in its own socket, and not on a link that others share.
class Splice : public std::enable_shared_from_this<Splice> {
 public:
  Splice(wire::EventLoop& loop, wire::ChannelPtr near, wire::ChannelPtr far, bool from_client)
      : loop_(loop), near_(std::move(near)), far_(std::move(far)), from_client_(from_client) {}

  void start(const Visit& visit, std::shared_ptr<void> ticket = {}) {
    ticket_ = std::move(ticket);
    const auto self = shared_from_this();
    far_->send(encode_for_supervisor(visit));
    near_->pause(from_client_);
    near_->start({.on_frame = [self](std::string_view frame) { self->pass_in(frame); },
                  .on_close = [self](const std::string&) { self->on_near_closed(); }});
    far_->start({.on_frame = [self](std::string_view frame) { self->pass_out(frame); },
                 .on_close = [self](const std::string&) { self->close(); }});
  }

 private:
  void pass_in(std::string_view frame) {
    far_->send(frame);
    if (from_client_) return throttle();
    if (far_->unsent_bytes() > kMostQueuedBytes) abort();
  }

  void pass_out(std::string_view frame) {
    if (!std::exchange(answered_, true)) near_->pause(false);
    near_->send(frame);
    if (near_->unsent_bytes() > kMostQueuedBytes) abort();
  }

  void throttle() {
    const bool full = far_->unsent_bytes() > kThrottleBytes;
    near_->pause(full);
    timer_ = full ? loop_.after(kThrottleTime, [this] { throttle(); }) : nullptr;
  }

  void on_near_closed() {
    if (from_client_) far_->send(launch::encode_frame(launch::ClientGone{}));
    close();
  }

  void close() {
    timer_.reset();
    near_->close();
    far_->close();
  }

  void abort() {
    timer_.reset();
    near_->abort();
    far_->abort();
  }

  wire::EventLoop& loop_;
  wire::ChannelPtr near_;
  wire::ChannelPtr far_;
  bool from_client_;
  bool answered_ = false;
  std::shared_ptr<void> ticket_;
  wire::Subscription timer_;
};

void refuse(wire::Channel& channel, const Failure& failure) {
  channel.send(wire::encode(wire::Response{failure.value()}));
  channel.close();
}

}  // namespace

void Tunnels::open(const wire::ChannelPtr& client, UserId user, const wire::TunnelCall& call) {
  const Visit visit{call.run, user};
  if (call.node == node_name_) return arrive({client, visit, true});
  if (call.node.size() > kMaxNameBytes) return refuse(*client, fail("the node's name is too long"));
  std::make_shared<Splice>(loop_, client, peers_.open_stream(call.node), true)->start(visit);
}

void Tunnels::accept_peer(const wire::SecureChannel& connection) {
  const auto link = std::make_shared<PeerLink>(loop_);
  if (!revocations_.admit(connection.peer.serial, link)) {
    log_warning(compose("refused {}: its certificate is revoked", connection.peer.name));
    return connection.channel->abort();
  }
  link->start(connection.channel,
              {.on_stream = [this, peer = connection.peer](const wire::ChannelPtr& stream) {
                on_peer_stream(stream, peer);
              }});
}

void Tunnels::on_peer_stream(const wire::ChannelPtr& stream, const wire::Identity& peer) {
  stream->start({.on_frame = [this, stream, peer](std::string_view frame) {
    if (opens_delivery(frame)) return inbox_.accept(stream, peer, frame);
    Result<ToSupervisor> message = decode_for_supervisor(frame);
    if (!message) return refuse(*stream, pass_on(message));
    auto* visit = std::get_if<Visit>(&*message);
    if (visit == nullptr) return refuse(*stream, fail("a tunnel must begin with a visit"));
    visit->compute_node.reset();
    if (!peer.admin && (!peer.login || visit->user == UserId{0})) {
      if (!peer.compute) {
        return refuse(*stream,
                      fail(ErrorKind::Denied, "{} may not speak for this user", peer.name));
      }
      visit->compute_node = peer.name;
    }
    std::shared_ptr<void>& ticket = tickets_[visit->user];
    if (!ticket) ticket = std::make_shared<char>();
    if (const std::size_t most = most_connections(); std::cmp_greater(ticket.use_count(), most)) {
      return refuse(*stream, fail(ErrorKind::Unavailable,
                                  "you have {} connections to jobs on {}, which is the limit; "
                                  "start fewer steps at a time",
                                  most, node_name_));
    }
    arrive({stream, *visit, false, ticket});
  }});
}

void Tunnels::arrive(Arrival arrival) {
  if (runs_.contains(arrival.visit.run)) return join(arrival);
  arrival.channel->pause(true);
  const auto place = early_.insert(early_.end(), std::move(arrival));
  place->timer = loop_.after(kLaunchTime, [this, place] {
    refuse(*place->channel, fail(ErrorKind::NotFound, "job {} is not running on {}",
                                 number(place->visit.run.job), node_name_));
    early_.erase(place);
  });
}

void Tunnels::on_launch(RunKey run) {
  early_.remove_if([&](const Arrival& arrival) {
    if (arrival.visit.run != run) return false;
    join(arrival);
    return true;
  });
}

void Tunnels::join(const Arrival& arrival) {
  const Result<wire::ChannelPtr> supervisor = runs_.connect(arrival.visit.run);
  if (supervisor) {
    std::make_shared<Splice>(loop_, arrival.channel, *supervisor, arrival.from_client)
        ->start(arrival.visit, arrival.ticket);
  } else if (supervisor.error().kind == ErrorKind::WrongState) {
    refuse(*arrival.channel, fail(ErrorKind::WrongState, "job {} has ended on {}",
                                  number(arrival.visit.run.job), node_name_));
  } else {
    refuse(*arrival.channel, fail(ErrorKind::Unavailable, "{}", supervisor.error().message));
  }
}

}  // namespace rota::node
