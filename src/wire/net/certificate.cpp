#include "wire/net/certificate.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include <array>
#include <system_error>

#include "wire/net/digest.h"
#include "wire/private_file.h"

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

template <typename Write>
std::string written(Write write) {
  const Owned<BIO, BIO_free> memory{BIO_new(BIO_s_secmem())};
  if (!memory || write(memory.get()) != 1) return "";
  char* text = nullptr;
  const auto size = static_cast<std::size_t>(BIO_get_mem_data(memory.get(), &text));
  return {text, size};
}

template <typename T>
T* parse_pem(std::string_view pem, T* (*read)(BIO*, T**, pem_password_cb*, void*)) {
  constexpr std::size_t kLongest = 16384;
  if (pem.empty() || pem.size() > kLongest) return nullptr;
  const Owned<BIO, BIO_free> memory{BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size()))};
  // The default would ask on the terminal.
  const auto no_password = [](char* /*out*/, int /*size*/, int /*writing*/, void* /*data*/) {
    return -1;
  };
  T* const parsed = memory ? read(memory.get(), nullptr, no_password, nullptr) : nullptr;
  ERR_clear_error();
  return parsed;
}

Time time_of(const ASN1_TIME* time) {
  std::tm parts{};
  if (ASN1_TIME_to_tm(time, &parts) != 1) return {};
  return Time{std::chrono::seconds{::timegm(&parts)}};
}

std::string serial_of(const X509* certificate) {
  const ASN1_INTEGER* serial = X509_get0_serialNumber(certificate);
  const unsigned char* bytes = ASN1_STRING_get0_data(serial);
  std::string text;
  for (int i = 0; i < ASN1_STRING_length(serial); ++i) text += compose("{:02X}", bytes[i]);
  return text;
}

}  // namespace

// P-256 signs and verifies about 1.7 times as fast as Ed25519.
Key make_key() { return Key{EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256")}; }

Key parse_key(std::string_view pem) { return Key{parse_pem(pem, PEM_read_bio_PrivateKey)}; }

Certificate parse_certificate(std::string_view pem) {
  return Certificate{parse_pem(pem, PEM_read_bio_X509)};
}

Key parse_signing_request(std::string_view pem) {
  const Owned<X509_REQ, X509_REQ_free> request{parse_pem(pem, PEM_read_bio_X509_REQ)};
  Key key{request ? X509_REQ_get_pubkey(request.get()) : nullptr};
  if (key && X509_REQ_verify(request.get(), key.get()) == 1) return key;
  ERR_clear_error();
  return nullptr;
}

std::string to_pem(const EVP_PKEY* key) {
  return written([key](BIO* out) {
    return PEM_write_bio_PrivateKey(out, key, nullptr, nullptr, 0, nullptr, nullptr);
  });
}

std::string to_pem(const X509* certificate) {
  return written([certificate](BIO* out) { return PEM_write_bio_X509(out, certificate); });
}

std::string make_signing_request(EVP_PKEY* key) {
  const Owned<X509_REQ, X509_REQ_free> request{X509_REQ_new()};
  if (!request || X509_REQ_set_pubkey(request.get(), key) != 1 ||
      X509_REQ_sign(request.get(), key, EVP_sha256()) <= 0) {
    return "";
  }
  return written([&request](BIO* out) { return PEM_write_bio_X509_REQ(out, request.get()); });
}

std::string fingerprint(const EVP_PKEY* key) {
  if (key == nullptr) return "";
  const std::string bytes = written([key](BIO* out) { return i2d_PUBKEY_bio(out, key); });
  return bytes.empty() ? "" : digest_of(bytes);
}

Result<Key> read_key(const std::string& path) {
  const Result<std::string> pem = read_private_file(path);
  if (!pem) return pass_on(pem);
  if (Key key = parse_key(*pem)) return key;
  return fail(ErrorKind::System, "{} is damaged: it holds no key", path);
}

Result<Certificate> read_certificate(const std::string& path) {
  const Result<std::string> pem = read_private_file(path);
  if (!pem) return pass_on(pem);
  if (Certificate certificate = parse_certificate(*pem)) return certificate;
  return fail(ErrorKind::System, "{} is damaged: it holds no certificate", path);
}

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
  identity.serial = serial_of(certificate);
  identity.valid = {time_of(X509_get0_notBefore(certificate)),
                    time_of(X509_get0_notAfter(certificate))};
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

}  // namespace rota::wire
