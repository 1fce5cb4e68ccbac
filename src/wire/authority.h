// Authority: a cluster's certificate authority.
//
// Keys are EC P-256, which OpenSSL signs and verifies about 1.7 times as fast as Ed25519. The
// authority's own key stays in memory, so no certificate can be added once it is gone.
#pragma once

#include <memory>
#include <string>

#include "model/result.h"
#include "wire/tls.h"

namespace rota::wire {

class Authority {
 public:
  static Result<Authority> create();

  // Makes a key and a certificate, and writes what Credentials::load reads into `directory`, which
  // is made if its parent exists. Each file has mode 0600 and is replaced in one step.
  Result<void> issue(const Identity& identity, const std::string& directory) const;

 private:
  struct Signer;
  std::shared_ptr<const Signer> signer_;
};

}  // namespace rota::wire
