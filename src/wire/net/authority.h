// Authority: a cluster's certificate authority.
//
// An installed cluster saves it. A personal cluster does not, so no certificate can be added once
// that is up, and its certificates never expire.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "model/result.h"
#include "wire/net/tls.h"

namespace rota::wire {

struct Signed {
  std::string certificate;  // PEM.
  Identity identity;
};

class Authority {
 public:
  static Result<Authority> create();
  static Result<Authority> load(const std::string& directory);
  // `directory` is made if its parent exists.
  Result<void> save(const std::string& directory) const;

  // SHA-256 of its public key.
  std::string fingerprint() const;

  // Certifies the key in a signing request. Nothing else is taken from the request.
  Result<Signed> sign(const Identity& identity, const std::string& signing_request,
                      Interval valid) const;

  // Makes a key and a certificate, and writes what Credentials::load reads into `directory`, which
  // is made if its parent exists. Each file has mode 0600 and is replaced in one step. They are
  // synced if there is a `lifetime`.
  Result<void> issue(const Identity& identity, const std::string& directory,
                     std::optional<Duration> lifetime = std::nullopt) const;

  // The same without files. Such credentials never expire, and cannot be renewed.
  Result<Credentials> issue_in_memory(const Identity& identity) const;

  // Renews the credentials of a daemon on the authority's own host.
  Result<void> renew(const Credentials& credentials, Duration lifetime) const;

 private:
  struct Signer;
  std::shared_ptr<const Signer> signer_;
};

// Of the key in a signing request. Invalid unless that key has signed it.
Result<std::string> requester_fingerprint(const std::string& signing_request);

}  // namespace rota::wire
