// Joining: how a host that has only a token gets its first certificate.
//
// The token holds the fingerprint of the cluster's authority. The host sends the token's secret
// only to a controller that this authority certified, and its own key never leaves it. One request
// and one answer make a connection, each a frame in TLS 1.3.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "wire/net/tcp_socket.h"
#include "wire/net/tls.h"

namespace rota::wire {

inline constexpr std::uint16_t kJoinPort = 7622;

struct Invitation {
  Address head;
  std::string secret;
  std::string fingerprint;
  std::vector<Address> standbys;  // Any of which may be the active head by now.
};

// "rota join HOST TOKEN", which any shell reads as it stands.
std::string join_line(const Invitation& invitation);
// From those two words. HOST may be a bare IPv6 address, and may have a port; or be several,
// between commas.
Result<Invitation> parse_invitation(const std::string& head, const std::string& token);

struct JoinRequest {
  std::string secret;
  std::string signing_request;
  ROTA_FIELDS(secret, signing_request)
};

struct JoinAnswer {
  std::optional<Error> error;
  std::string certificate;
  std::uint16_t controller_port = 0;
  std::string cluster;
  ROTA_FIELDS(error, certificate, controller_port, cluster)
};

// The controller's side. A caller has ten seconds and a few kilobytes.
using JoinHandler = std::function<JoinAnswer(const JoinRequest&, const std::string& from)>;
Result<SecureListener> serve_joining(EventLoop& loop, const Credentials& controller,
                                     const Address& address, JoinHandler handler);

struct Joined {
  Address controller;
  std::string authority;  // These three are PEM.
  std::string certificate;
  std::string key;
  std::string cluster;
};

// The host's side; it blocks. The new key waits in `directory`, so that after a lost answer the
// same token works again.
Result<Joined> join_cluster(const Invitation& invitation, const std::string& directory);
// Writes what Credentials::load reads, the certificate last.
Result<void> keep_credentials(const Joined& joined, const std::string& directory);

}  // namespace rota::wire
