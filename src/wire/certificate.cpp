#include "wire/certificate.h"

#include <openssl/err.h>

#include <array>
#include <system_error>

namespace rota::wire {
namespace {

struct Role {
  std::string_view name;
  bool Identity::*held;
};

constexpr std::array<Role, 4> kRoles{{{"controller", &Identity::controller},
                                      {"compute", &Identity::compute},
                                      {"login", &Identity::login},
                                      {"admin", &Identity::admin}}};

bool add_entry(X509_NAME* subject, int field, std::string_view text) {
  return X509_NAME_add_entry_by_NID(subject, field, MBSTRING_UTF8,
                                    reinterpret_cast<const unsigned char*>(text.data()),
                                    static_cast<int>(text.size()), -1, 0) == 1;
}

}  // namespace

bool write_identity(X509* certificate, const Identity& identity) {
  X509_NAME* subject = X509_get_subject_name(certificate);
  for (const Role& role : kRoles) {
    if (identity.*role.held && !add_entry(subject, NID_organizationalUnitName, role.name)) {
      return false;
    }
  }
  return add_entry(subject, NID_commonName, identity.name);
}

Result<Identity> read_identity(const X509* certificate) {
  if (certificate == nullptr) return fail(ErrorKind::Denied, "there is no certificate");
  Identity identity;
  const X509_NAME* subject = X509_get_subject_name(certificate);
  for (int i = 0; i < X509_NAME_entry_count(subject); ++i) {
    const X509_NAME_ENTRY* entry = X509_NAME_get_entry(subject, i);
    const ASN1_STRING* data = X509_NAME_ENTRY_get_data(entry);
    const std::string_view text{reinterpret_cast<const char*>(ASN1_STRING_get0_data(data)),
                                static_cast<std::size_t>(ASN1_STRING_length(data))};
    const int field = OBJ_obj2nid(X509_NAME_ENTRY_get_object(entry));
    if (field == NID_commonName) identity.name = text;
    for (const Role& role : kRoles) {
      if (field == NID_organizationalUnitName && text == role.name) identity.*role.held = true;
    }
  }
  if (identity.name.empty()) return fail(ErrorKind::Denied, "the certificate names no host");
  return identity;
}

Failure fail_openssl(const std::string& what) {
  const auto code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) {
    return fail(ErrorKind::System, "{}: {}", what,
                std::generic_category().message(ERR_GET_REASON(code)));
  }
  const char* reason = ERR_reason_error_string(code);
  return fail(ErrorKind::System, "{}: {}", what, reason != nullptr ? reason : "OpenSSL refused");
}

Result<Credentials> Credentials::load(const std::string& directory) {
  auto context = std::make_shared<Context>();
  context->tls.reset(SSL_CTX_new(TLS_method()));
  SSL_CTX* tls = context->tls.get();
  if (tls == nullptr) return fail_openssl("cannot set up TLS");
  SSL_CTX_set_min_proto_version(tls, TLS1_3_VERSION);
  SSL_CTX_set_verify(tls, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  SSL_CTX_set_num_tickets(tls, 0);                // No session is ever resumed.
  SSL_CTX_set_mode(tls, SSL_MODE_NO_AUTO_CHAIN);  // The peer has the authority's certificate.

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
  Credentials credentials;
  credentials.context_ = std::move(context);
  return credentials;
}

const Identity& Credentials::identity() const { return context_->identity; }

}  // namespace rota::wire
