// Enrolment: who belongs to an installed cluster. It keeps the certificate authority, the tokens
// and the revocations in DIRECTORY/authority, and serves `rota join`.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "wire/net/tls.h"

namespace rota::controller {

namespace failover {
class Duty;
}

class Enrolment {
 public:
  // Null for a personal cluster, which has no authority on disk. `credentials` are the controller's
  // own, which it renews in place. `address` is where the controller listens for agents; joining
  // hosts are served two ports above it. `duty` is null unless the cluster is on etcd.
  static Result<std::unique_ptr<Enrolment>> open(wire::EventLoop& loop,
                                                 const std::string& directory,
                                                 const wire::Credentials& credentials,
                                                 const std::string& address, failover::Duty* duty);
  virtual ~Enrolment() = default;

  virtual void set_certificate_lifetime(Duration lifetime) = 0;
  // A host that joins is told it.
  virtual void set_cluster_name(const std::string& name) = 0;
  // Called when a host that joins again has thereby revoked its older certificates.
  virtual void on_revocation(wire::Task task) = 0;

  // Makes a one-time token for each host, and returns the `rota join` commands that use them.
  virtual Result<std::vector<std::string>> invite(const std::vector<wire::Identity>& hosts,
                                                  Duration token_lifetime) = 0;
  Result<std::string> invite(const wire::Identity& host, Duration token_lifetime) {
    return invite(std::vector{host}, token_lifetime).map([](auto lines) { return lines.front(); });
  }
  // Denied if the certificate is revoked. Ask at each connection, and after each revocation.
  virtual Result<void> admit(const wire::Identity& host) = 0;
  // Signs a new certificate with the name and roles of the one that `host` connected with.
  virtual Result<std::string> renew(const wire::Identity& host,
                                    const std::string& signing_request) = 0;
  // Revokes the host's certificates and tokens. NotFound if it has none; Denied for the head.
  virtual Result<void> revoke(const std::string& name) = 0;
  // The hosts that hold a good certificate. `controller` marks the head.
  virtual std::vector<wire::Identity> members() const = 0;
  // The serials of the revoked certificates that a connection may still rest on.
  virtual std::vector<std::string> revoked() const = 0;
};

}  // namespace rota::controller
