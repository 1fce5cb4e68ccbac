// Credentials, of wire/net/tls.h.
#include <openssl/err.h>

#include <algorithm>

#include "wire/net/certificate.h"
#include "wire/private_file.h"

namespace rota::wire {
namespace {

using namespace std::chrono_literals;

Duration life_of(const Identity& identity, Duration longest) {
  return std::min(identity.valid.end - identity.valid.begin, longest);
}

// A certificate from the future only shows that this host's clock is behind, and the host must be
// let in for its health check to say so. An expired one has a tenth of its life, up to an hour.
int tolerate_clocks(int verified, X509_STORE_CTX* check) {
  const int error = X509_STORE_CTX_get_error(check);
  if (verified == 1) return 1;
  if (error == X509_V_ERR_CERT_HAS_EXPIRED) {
    const Result<Identity> peer = read_identity(X509_STORE_CTX_get_current_cert(check));
    if (!peer || wall_clock() > peer->valid.end + life_of(*peer, 10h) / 10) return 0;
  } else if (error != X509_V_ERR_CERT_NOT_YET_VALID) {
    return 0;
  }
  X509_STORE_CTX_set_error(check, X509_V_OK);
  return 1;
}

}  // namespace

Owned<SSL_CTX, SSL_CTX_free> make_tls_context() {
  Owned<SSL_CTX, SSL_CTX_free> context{SSL_CTX_new(TLS_method())};
  SSL_CTX* tls = context.get();
  if (tls == nullptr) return context;
  SSL_CTX_set_min_proto_version(tls, TLS1_3_VERSION);
  SSL_CTX_set_verify(tls, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, tolerate_clocks);
  // Some systems put P-384 first, which OpenSSL has no fast code for: a handshake then takes four
  // times as long, and certificates on P-256 gain little by it. From 3.5 on, the default is a fast
  // post-quantum exchange. Where the list cannot be had, as in FIPS mode, the system's stays.
  if (OPENSSL_VERSION_MAJOR == 3 && OPENSSL_VERSION_MINOR < 5 &&
      SSL_CTX_set1_groups_list(tls, "X25519:P-256:P-384:P-521") != 1) {
    ERR_clear_error();
  }
  SSL_CTX_set_num_tickets(tls, 0);                // No session is ever resumed.
  SSL_CTX_set_mode(tls, SSL_MODE_NO_AUTO_CHAIN);  // The peer has the authority's certificate.
  return context;
}

Result<Credentials> Credentials::load(const std::string& directory) {
  auto context = std::make_shared<Context>();
  context->tls = make_tls_context();
  SSL_CTX* tls = context->tls.get();
  if (tls == nullptr) return fail_openssl("cannot set up TLS");

  const std::string authority = directory + kAuthorityFile;
  const std::string certificate = directory + kCertificateFile;
  const std::string key = directory + kKeyFile;
  if (SSL_CTX_load_verify_file(tls, authority.c_str()) != 1) {
    return fail_openssl("cannot read the authority's certificate " + authority);
  }
  if (SSL_CTX_use_certificate_file(tls, certificate.c_str(), SSL_FILETYPE_PEM) != 1) {
    return fail_openssl("cannot read the certificate " + certificate);
  }
  if (SSL_CTX_use_PrivateKey_file(tls, key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(tls) != 1) {
    return fail_openssl("cannot use the key " + key);
  }
  Result<Identity> identity = read_identity(SSL_CTX_get0_certificate(tls));
  if (!identity) return fail("{}: {}", certificate, identity.error().message);
  context->identity = std::move(*identity);
  context->directory = directory;
  return Credentials{std::move(context)};
}

const Identity& Credentials::identity() const { return context_->identity; }

Result<std::string> Credentials::signing_request() const {
  std::string request = make_signing_request(SSL_CTX_get0_privatekey(context_->tls.get()));
  if (request.empty()) return fail_openssl("cannot make a signing request");
  return request;
}

Result<void> Credentials::renew(const std::string& certificate) const {
  SSL_CTX* tls = context_->tls.get();
  const Result<Certificate> authority = read_certificate(context_->directory + kAuthorityFile);
  if (!authority) return pass_on(authority);
  const Certificate fresh = parse_certificate(certificate);
  Result<Identity> identity = read_identity(fresh.get());
  if (!identity || identity->name != context_->identity.name ||
      X509_check_private_key(fresh.get(), SSL_CTX_get0_privatekey(tls)) != 1 ||
      X509_verify(fresh.get(), X509_get0_pubkey(authority->get())) != 1) {
    ERR_clear_error();
    return fail("the new certificate is not this cluster's, for this host's name and key");
  }
  if (SSL_CTX_use_certificate(tls, fresh.get()) != 1) {
    return fail_openssl("cannot use the new certificate");
  }
  // If the disk is full, new connections work all the same, and the renewal is tried again.
  return store_private_file(context_->directory + kCertificateFile, certificate).map([&] {
    context_->identity = std::move(*identity);
  });
}

Time renewal_time(const Identity& identity, Duration lifetime) {
  return identity.valid.begin + life_of(identity, lifetime) / 3 * 2;
}

Duration renewal_check_interval(const Identity& identity, Duration lifetime) {
  return std::clamp<Duration>(life_of(identity, lifetime) / 20, 100ms, 10min);
}

}  // namespace rota::wire
