#include "wire/net/authority.h"

#include <openssl/x509v3.h>

#include "model/text.h"
#include "wire/net/certificate.h"
#include "wire/private_file.h"

namespace rota::wire {

struct Authority::Signer {
  Key key;
  Certificate certificate;
};

namespace {

// From 1970 to the end of 9999, which RFC 5280 takes as "no expiry".
constexpr Interval kAlways{Time{}, Time{std::chrono::seconds{253402300799}}};

Interval from_now(Duration lifetime) { return {wall_clock(), wall_clock() + lifetime}; }

bool set_random_serial(X509* certificate) {
  constexpr int kSerialBits = 127;
  const Owned<BIGNUM, BN_free> serial{BN_new()};
  return serial && BN_rand(serial.get(), kSerialBits, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1 &&
         BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(certificate)) != nullptr;
}

bool set_time(ASN1_TIME* field, Time time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(std::min(time, kAlways.end));
  return ASN1_TIME_set(field, seconds.time_since_epoch().count()) != nullptr;
}

bool add_extension(X509* certificate, int field, const char* value) {
  const Owned<X509_EXTENSION, X509_EXTENSION_free> extension{
      X509V3_EXT_nconf_nid(nullptr, nullptr, field, value)};
  return extension && X509_add_ext(certificate, extension.get(), -1) == 1;
}

bool set_purpose(X509* certificate, bool authority) {
  return add_extension(certificate, NID_basic_constraints,
                       authority ? "critical,CA:TRUE,pathlen:0" : "critical,CA:FALSE") &&
         add_extension(certificate, NID_key_usage,
                       authority ? "critical,keyCertSign" : "critical,digitalSignature");
}

// Without an issuer, the result is an authority that signs itself.
Result<Certificate> certify(const Identity& identity, EVP_PKEY* key, Interval valid,
                            const X509* issuer, EVP_PKEY* issuer_key) {
  Certificate made{X509_new()};
  X509* certificate = made.get();
  const X509* signer = issuer != nullptr ? issuer : certificate;
  const bool done =
      key != nullptr && made && X509_set_version(certificate, X509_VERSION_3) == 1 &&
      set_random_serial(certificate) && set_time(X509_getm_notBefore(certificate), valid.begin) &&
      set_time(X509_getm_notAfter(certificate), valid.end) &&
      write_identity(certificate, identity) && set_purpose(certificate, issuer == nullptr) &&
      X509_set_pubkey(certificate, key) == 1 &&
      X509_set_issuer_name(certificate, X509_get_subject_name(signer)) == 1 &&
      X509_sign(certificate, issuer_key, EVP_sha256()) > 0;
  if (!done) return fail_openssl("cannot make a certificate for " + in_quotes(identity.name));
  return made;
}

Result<Key> requested_key(const std::string& signing_request) {
  if (Key key = parse_signing_request(signing_request)) return key;
  return fail("the signing request is damaged, or its own key did not sign it");
}

}  // namespace

Result<Authority> Authority::create() {
  Key key = make_key();
  Result<Certificate> own =
      certify({.name = "Rota authority"}, key.get(), kAlways, nullptr, key.get());
  if (!own) return pass_on(own);
  Authority authority;
  authority.signer_ = std::make_shared<const Signer>(Signer{std::move(key), std::move(*own)});
  return authority;
}

Result<Authority> Authority::load(const std::string& directory) {
  Result<Key> key = read_key(directory + kKeyFile);
  if (!key) return pass_on(key);
  Result<Certificate> own = read_certificate(directory + kAuthorityFile);
  if (!own) return pass_on(own);
  if (X509_check_private_key(own->get(), key->get()) != 1) {
    return fail_openssl("cannot use the authority's key " + directory + kKeyFile);
  }
  Authority authority;
  authority.signer_ = std::make_shared<const Signer>(Signer{std::move(*key), std::move(*own)});
  return authority;
}

Result<void> Authority::save(const std::string& directory) const {
  return make_private_folder(directory)
      .and_then(
          [&] { return store_private_file(directory + kKeyFile, to_pem(signer_->key.get())); })
      .and_then([&] {
        return store_private_file(directory + kAuthorityFile, to_pem(signer_->certificate.get()));
      });
}

std::string Authority::fingerprint() const { return wire::fingerprint(signer_->key.get()); }

Result<Signed> Authority::sign(const Identity& identity, const std::string& signing_request,
                               Interval valid) const {
  const Result<Key> key = requested_key(signing_request);
  if (!key) return pass_on(key);
  const Result<Certificate> made =
      certify(identity, key->get(), valid, signer_->certificate.get(), signer_->key.get());
  if (!made) return pass_on(made);
  return read_identity(made->get()).map([&made](Identity certified) {
    return Signed{to_pem(made->get()), std::move(certified)};
  });
}

Result<void> Authority::issue(const Identity& identity, const std::string& directory,
                              std::optional<Duration> lifetime) const {
  const Key key = make_key();
  const Result<Certificate> made =
      certify(identity, key.get(), lifetime ? from_now(*lifetime) : kAlways,
              signer_->certificate.get(), signer_->key.get());
  if (!made) return pass_on(made);
  const auto write = lifetime ? store_private_file : write_private_file;
  return make_private_folder(directory)
      .and_then([&] { return write(directory + kKeyFile, to_pem(key.get())); })
      .and_then(
          [&] { return write(directory + kAuthorityFile, to_pem(signer_->certificate.get())); })
      .and_then([&] { return write(directory + kCertificateFile, to_pem(made->get())); });
}

Result<Credentials> Authority::issue_in_memory(const Identity& identity) const {
  const Key key = make_key();
  X509* const own = signer_->certificate.get();
  const Result<Certificate> made = certify(identity, key.get(), kAlways, own, signer_->key.get());
  if (!made) return pass_on(made);
  const auto context = std::make_shared<Credentials::Context>(
      Credentials::Context{.tls = make_tls_context(), .identity = identity});
  SSL_CTX* const tls = context->tls.get();
  if (tls == nullptr || X509_STORE_add_cert(SSL_CTX_get_cert_store(tls), own) != 1 ||
      SSL_CTX_use_cert_and_key(tls, made->get(), key.get(), nullptr, 1) != 1) {
    return fail_openssl("cannot set up TLS");
  }
  return Credentials{context};
}

Result<void> Authority::renew(const Credentials& credentials, Duration lifetime) const {
  return credentials.signing_request()
      .and_then([&](const std::string& request) {
        return sign(credentials.identity(), request, from_now(lifetime));
      })
      .and_then([&](const Signed& fresh) { return credentials.renew(fresh.certificate); });
}

Result<std::string> requester_fingerprint(const std::string& signing_request) {
  return requested_key(signing_request).map([](const Key& key) { return fingerprint(key.get()); });
}

}  // namespace rota::wire
