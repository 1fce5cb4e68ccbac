#include "node/agent/peers.h"

#include "node/agent/log.h"

namespace rota::node {
namespace {

constexpr Duration kLocateTime = std::chrono::seconds{1};
constexpr Duration kIdleTime = std::chrono::minutes{2};

}  // namespace

wire::ChannelPtr Peers::open_stream(const std::string& node) {
  Peer& peer = peers_[node];
  if (peer.link) return peer.link->open_stream();
  peer.link = std::make_shared<PeerLink>(loop_);
  wire::ChannelPtr stream = peer.link->open_stream();
  if (peer.doubtful && controller_.welcomed()) {
    peer.locating = true;
    controller_.send(wire::Locate{node});
    peer.pending = loop_.after(kLocateTime, [this, node] { dial(node); });
  } else {
    dial(node);
  }
  return stream;
}

void Peers::on_located(const wire::Located& located) {
  const auto found = peers_.find(located.node);
  if (found == peers_.end()) return;
  if (!located.address.empty()) found->second.address = located.address;
  if (found->second.locating) dial(located.node);
}

void Peers::dial(const std::string& node) {
  Peer& peer = peers_.at(node);
  peer.locating = false;
  if (peer.address.empty()) return drop(node);
  peer.pending = wire::connect_secure(loop_, credentials_, peer.address,
                                      [this, node](Result<wire::SecureChannel> connection) {
                                        on_dialled(node, std::move(connection));
                                      });
}

void Peers::on_dialled(const std::string& node, Result<wire::SecureChannel> connection) {
  Peer& peer = peers_.at(node);
  if (connection && (connection->peer.name != node || connection->peer.controller)) {
    connection->channel->abort();
    connection = fail("{} answered at {}", connection->peer.name, peer.address);
  } else if (connection && !revocations_.admit(connection->peer.serial, peer.link)) {
    connection->channel->abort();
    connection = fail("its certificate is revoked");
  }
  if (!connection) {
    if (!std::exchange(peer.doubtful, true)) {
      log_warning(compose("cannot reach {}: {}", node, connection.error().message));
    }
    return drop(node);
  }
  peer.doubtful = false;
  peer.link->start(connection->channel, {.on_close = [this, node] { drop(node); }});
  drop_when_idle(node);
}

void Peers::drop_when_idle(const std::string& node) {
  peers_.at(node).pending = loop_.after(kIdleTime, [this, node] {
    peers_.at(node).link->idle() ? drop(node) : drop_when_idle(node);
  });
}

void Peers::drop(const std::string& node) {
  const auto found = peers_.find(node);
  if (found == peers_.end()) return;
  const std::shared_ptr<PeerLink> link = std::exchange(found->second.link, nullptr);
  found->second.pending.reset();
  if (found->second.address.empty()) peers_.erase(found);  // Clients may name any node.
  if (link) link->close();
}

}  // namespace rota::node
