// Tunnels: joins the clients of steps to supervisors, here or through another node's agent.
// An agent keeps nothing about a step: when it dies, the two ends resume through the next one.
#pragma once

#include <list>

#include "node/agent/inbox.h"
#include "node/agent/peers.h"
#include "node/agent/run_table.h"
#include "wire/local_messages.h"

namespace rota::node {

class Tunnels {
 public:
  Tunnels(wire::EventLoop& loop, std::string node_name, const RunTable& runs, Peers& peers,
          Revocations& revocations, Inbox& inbox)
      : loop_(loop),
        node_name_(std::move(node_name)),
        runs_(runs),
        peers_(peers),
        revocations_(revocations),
        inbox_(inbox) {}

  // For a client on this host.
  void open(const wire::ChannelPtr& client, UserId user, const wire::TunnelCall& call);
  // For another agent's clients.
  void accept_peer(const wire::SecureChannel& connection);
  void on_launch(RunKey run);

 private:
  // A tunnel may overtake the Launch of its run.
  struct Arrival {
    wire::ChannelPtr channel;
    Visit visit;
    bool from_client = false;      // And not from another agent.
    std::shared_ptr<void> ticket;  // A copy of its user's in `tickets_`, if from another agent.
    wire::Subscription timer;
  };

  void on_peer_stream(const wire::ChannelPtr& stream, const wire::Identity& peer);
  void arrive(Arrival arrival);
  void join(const Arrival& arrival);

  wire::EventLoop& loop_;
  std::string node_name_;
  const RunTable& runs_;
  Peers& peers_;
  Revocations& revocations_;
  Inbox& inbox_;
  std::list<Arrival> early_;
  // Their use counts say how many tunnels each user has from other hosts, whose caps add up.
  std::map<UserId, std::shared_ptr<void>> tickets_;
};

}  // namespace rota::node
