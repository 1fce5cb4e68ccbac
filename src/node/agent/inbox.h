// Inbox: takes deliveries for the jobs that were submitted from this host. Each goes to a courier
// process (node/courier.h), which asks the controller about the job before it writes anything.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "model/ids.h"
#include "wire/net/tls.h"

namespace rota::node {

class CourierLink;

// Whether the first frame of a peer's stream is for the Inbox.
bool opens_delivery(std::string_view frame);

class Inbox {
 public:
  struct Setup {
    std::string spool;
    std::string host;  // This one's name.
    // Serves a connection as if it had come to the agent's socket.
    std::function<void(wire::ChannelPtr, const wire::LocalPeer&)> accept_client;
  };

  Inbox(wire::EventLoop& loop, Setup setup) : loop_(loop), setup_(std::move(setup)) {}

  // Takes the stream over.
  void accept(const wire::ChannelPtr& stream, const wire::Identity& peer, std::string_view frame);

 private:
  Result<void> start(const wire::ChannelPtr& stream, const wire::Identity& peer,
                     std::string_view frame);

  wire::EventLoop& loop_;
  Setup setup_;
  std::map<std::string, std::map<RunKey, std::shared_ptr<CourierLink>>> couriers_;  // By sender.
};

}  // namespace rota::node
