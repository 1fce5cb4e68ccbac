// Session: one connection from an agent.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/ids.h"
#include "wire/net/tls.h"

namespace rota::controller {

struct Session {
  wire::ChannelPtr channel;
  wire::Identity identity;
  bool greeted = false;
  std::string address;                 // Where other agents reach it.
  std::optional<NodeId> node;          // Empty for a host that runs no jobs.
  std::vector<std::string> held_back;  // By the Outbox.
  Time since{};                        // When it greeted.
};

// A message is for a connection, not for a host. After a reconnection the agent has told the
// controller what it has, and a message from before that could start a run that was written off.
using SessionRef = std::weak_ptr<Session>;

// Where the answer to a client's call goes.
struct ReturnAddress {
  SessionRef session;
  std::uint64_t call = 0;
};

}  // namespace rota::controller
