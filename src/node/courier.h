// The courier: a short-lived process that an agent starts for one round of one delivery. The
// sender's and the receiver's talk through their agents (node/delivery_messages.h), which so never
// wait for a user's disk.
//
// A courier starts as the agent's user and keeps to the spool. Its child, which has become the
// job's owner, reads or writes everything else. Either may be killed at any moment.
#pragma once

#include <string>

#include "model/result.h"
#include "node/bundle.h"

namespace rota::node {

inline constexpr int kPeerDescriptor = 3;   // Leads to the other courier.
inline constexpr int kAgentDescriptor = 4;  // For the sender's verdict, or the receiver's question.
// How long a courier's child may go on once its agent has hung up.
inline constexpr Duration kWindingUpTime = std::chrono::seconds{5};

enum class Round : std::uint8_t {
  Interim,  // The run goes on: send what its streams have gained.
  Last,     // Send all that is left, and then remove the bundle.
  Discard,  // Only remove it.
};

// The courier's first argument.
inline std::string round_name(Round round) {
  if (round == Round::Discard) return "discard";
  return round == Round::Last ? "finish" : "send";
}

// The verdict is an Answer.
void send_bundle(const Bundle& bundle, Round round);

// `host` is this one, and `sender` the name in the other's certificate.
void receive_bundle(const std::string& spool, const std::string& host, const std::string& sender);

}  // namespace rota::node
