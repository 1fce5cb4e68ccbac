// Enrolment: who belongs to an installed cluster. It keeps the certificate authority, the tokens
// and the revocations in DIRECTORY/authority, and serves `rota join`.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "wire/tls.h"

namespace rota::controller {

class Enrolment {
 public:
  // Null for a personal cluster, which has no authority on disk. `credentials` are the controller's
  // own, which it renews in place. `address` is where the controller listens for agents.
  static Result<std::unique_ptr<Enrolment>> open(wire::EventLoop& loop,
                                                 const std::string& directory,
                                                 wire::Credentials& credentials,
                                                 const std::string& address);
  virtual ~Enrolment() = default;

  virtual void set_certificate_lifetime(Duration lifetime) = 0;
  // Makes a one-time token for a host, and returns the `rota join` command that uses it.
  virtual Result<std::string> invite(const wire::Identity& host, Duration token_lifetime) = 0;
  // Signs a new certificate with the name and roles of the one that `host` connected with.
  virtual Result<std::string> renew(const wire::Identity& host,
                                    const std::string& signing_request) = 0;
  // Revokes the host's certificates and tokens. NotFound if it has none.
  virtual Result<void> revoke(const std::string& name) = 0;
  // The serials of revoked certificates that have not expired.
  virtual std::vector<std::string> revoked() const = 0;
};

}  // namespace rota::controller
