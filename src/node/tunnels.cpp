#include "node/tunnels.h"

#include "launch/step_messages.h"
#include "model/limits.h"
#include "wire/requests.h"

namespace rota::node {
namespace {

constexpr Duration kLaunchTime = std::chrono::seconds{1};

void relay(const wire::ChannelPtr& from, const wire::ChannelPtr& to, bool from_client) {
  from->start({.on_frame =
                   [from, to](std::string_view frame) {
                     to->send(frame);
                     if (to->unsent_bytes() <= kMostQueuedBytes) return;
                     from->close();
                     to->close();
                   },
               .on_close =
                   [to, from_client](const std::string&) {
                     if (from_client) to->send(launch::encode_frame(launch::ClientGone{}));
                     to->close();
                   }});
}

void splice(const wire::ChannelPtr& near, const wire::ChannelPtr& far, const Visit& visit,
            bool from_client) {
  far->send(encode_for_supervisor(visit));
  relay(near, far, from_client);
  relay(far, near, false);
}

void refuse(wire::Channel& channel, const Failure& failure) {
  channel.send(wire::encode(wire::Response{failure.value()}));
  channel.close();
}

}  // namespace

void Tunnels::open(const wire::ChannelPtr& client, UserId user, const wire::TunnelCall& call) {
  const Visit visit{call.run, user};
  if (call.node == node_name_) return arrive({client, visit, true});
  if (call.node.size() > kMaxNameBytes) return refuse(*client, fail("the node's name is too long"));
  splice(client, peers_.open_stream(call.node), visit, true);
}

void Tunnels::accept_peer(const wire::SecureChannel& connection) {
  std::make_shared<PeerLink>(loop_)->start(
      connection.channel,
      {.on_stream = [this, peer = connection.peer](const wire::ChannelPtr& stream) {
        on_peer_stream(stream, peer);
      }});
}

void Tunnels::on_peer_stream(const wire::ChannelPtr& stream, const wire::Identity& peer) {
  stream->start({.on_frame = [this, stream, peer](std::string_view frame) {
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
    arrive({stream, *visit, false});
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
    arrival.channel->pause(false);
    return true;
  });
}

void Tunnels::join(const Arrival& arrival) {
  const Result<wire::ChannelPtr> supervisor = runs_.connect(arrival.visit.run);
  if (supervisor) {
    splice(arrival.channel, *supervisor, arrival.visit, arrival.from_client);
  } else if (supervisor.error().kind == ErrorKind::WrongState) {
    refuse(*arrival.channel, fail(ErrorKind::WrongState, "job {} has ended on {}",
                                  number(arrival.visit.run.job), node_name_));
  } else {
    refuse(*arrival.channel, fail(ErrorKind::Unavailable, "{}", supervisor.error().message));
  }
}

}  // namespace rota::node
