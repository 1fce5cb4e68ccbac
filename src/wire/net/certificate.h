// The OpenSSL side of Credentials and Authority. Only this folder's sources include it.
//
// A certificate's subject holds the Identity: the name as its common name, and each role as an
// organisational unit.
#pragma once

#include <openssl/ssl.h>
#include <openssl/x509.h>

#include <memory>
#include <string>

#include "wire/net/tls.h"

namespace rota::wire {

inline constexpr const char* kAuthorityFile = "/authority.pem";
inline constexpr const char* kCertificateFile = "/certificate.pem";
inline constexpr const char* kKeyFile = "/key.pem";

template <auto Free>
struct FreeWith {
  template <typename T>
  void operator()(T* pointer) const {
    Free(pointer);
  }
};
template <typename T, auto Free>
using Owned = std::unique_ptr<T, FreeWith<Free>>;

using Key = Owned<EVP_PKEY, EVP_PKEY_free>;
using Certificate = Owned<X509, X509_free>;

struct Credentials::Context {
  Owned<SSL_CTX, SSL_CTX_free> tls;
  Identity identity;
  std::string directory;
};

// The settings that every connection has, without certificates. Null on failure.
Owned<SSL_CTX, SSL_CTX_free> make_tls_context();

// Each of these gives null or an empty text on failure.
Key make_key();
Key parse_key(std::string_view pem);
Certificate parse_certificate(std::string_view pem);
// The public key in a signing request that its private key has signed.
Key parse_signing_request(std::string_view pem);
std::string to_pem(const EVP_PKEY* key);
std::string to_pem(const X509* certificate);
std::string make_signing_request(EVP_PKEY* key);
// Of the public part.
std::string fingerprint(const EVP_PKEY* key);

Result<Key> read_key(const std::string& path);
Result<Certificate> read_certificate(const std::string& path);

bool write_identity(X509* certificate, const Identity& identity);
// Roles that this release does not know are ignored.
Result<Identity> read_identity(const X509* certificate);

// "WHAT: OpenSSL's reason". Empties this thread's queue of errors.
Failure fail_openssl(const std::string& what);

}  // namespace rota::wire
