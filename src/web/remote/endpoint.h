// Endpoint: a cluster's web server as another machine knows it.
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

}  // namespace rota::web
