// The web server's life: from its options to its last answer.
#pragma once

#include <functional>
#include <string>

#include "client/clusters.h"
#include "model/time.h"
#include "web/net/tls.h"
#include "wire/net/tcp_socket.h"

namespace rota::web {

struct ServerOptions {
  wire::Address listen{"127.0.0.1", 7680};
  std::string url;  // Empty if people reach it by its own name and port.
  TlsFiles tls;     // Empty for none on loopback, and a self-signed certificate elsewhere.
  bool is_public = false;
  std::uint64_t max_upload_bytes = std::uint64_t{4} << 30U;
  Duration longest_token_life = std::chrono::days{365};
  bool make_first_link = false;
};

struct ServerStart {
  std::string address;  // As a URL.
  std::string url;
  std::string pin;
  std::string first_link;
};

// Until TERM or INT, or until its personal cluster stops. HUP reads the certificate again.
Result<void> serve(const client::KnownCluster& cluster, const ServerOptions& options,
                   const std::function<void(const ServerStart&)>& announce);

}  // namespace rota::web
