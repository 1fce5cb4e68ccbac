// Endpoint: a cluster's web server as another machine knows it, and where that is kept.
#pragma once

#include <string>
#include <string_view>

#include "model/result.h"

namespace rota::web {

struct Endpoint {
  bool tls = true;  // False only for loopback.
  std::string host;
  int port = 0;
  std::string prefix;  // The path below which a proxy serves it.

  std::string token;
  std::string pin;      // The SHA-256 of its certificate, in place of an authority's word.
  std::string ca_file;  // In place of the system's authorities.

  std::string url() const;
};

struct Link {
  Endpoint endpoint;
  std::string code;  // Empty if the link is only the server's address.
};

// A server's address, or what `rota web login` prints.
Result<Link> parse_link(std::string_view text);
Result<std::string> parse_token(std::string_view text);
// Also as openssl and browsers print one.
Result<std::string> parse_pin(std::string_view text);

// From $ROTA_URL and its like, or else the stored one. NotFound if there is neither.
Result<Endpoint> find_endpoint();
Result<Endpoint> stored_endpoint();
Result<void> store_endpoint(const Endpoint& endpoint);
// Takes $ROTA_TOKEN, $ROTA_PIN and $ROTA_CA_FILE where they are set.
Result<void> apply_variables(Endpoint& endpoint);

}  // namespace rota::web
