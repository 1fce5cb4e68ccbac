// Peers: this agent's links to the agents that its clients' steps run on. A link is made on first
// use and dropped when idle. Addresses are remembered, so steps start while the controller is away.
#pragma once

#include <map>
#include <string>

#include "node/agent/controller_link.h"
#include "node/agent/peer_link.h"
#include "node/agent/revocations.h"

namespace rota::node {

class Peers {
 public:
  Peers(wire::EventLoop& loop, const wire::Credentials& credentials, ControllerLink& controller,
        Revocations& revocations)
      : loop_(loop),
        credentials_(credentials),
        controller_(controller),
        revocations_(revocations) {}

  // Usable at once. It closes if the node cannot be reached.
  wire::ChannelPtr open_stream(const std::string& node);
  void on_located(const wire::Located& located);

 private:
  struct Peer {
    std::string address;
    bool doubtful = true;  // The address is unknown, or did not work the last time.
    bool locating = false;
    std::shared_ptr<PeerLink> link;
    wire::Subscription pending;  // The wait for an address, the dialling, or the idle check.
  };

  void dial(const std::string& node);
  void on_dialled(const std::string& node, Result<wire::SecureChannel> connection);
  void drop_when_idle(const std::string& node);
  void drop(const std::string& node);

  wire::EventLoop& loop_;
  const wire::Credentials& credentials_;
  ControllerLink& controller_;
  Revocations& revocations_;
  std::map<std::string, Peer> peers_;
};

}  // namespace rota::node
