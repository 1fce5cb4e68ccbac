#include "wire/authority.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <sys/stat.h>

#include <cerrno>

#include "model/text.h"
#include "wire/certificate.h"
#include "wire/private_file.h"

namespace rota::wire {
namespace {

struct KeyPair {
  Owned<EVP_PKEY, EVP_PKEY_free> key;
  Owned<X509, X509_free> certificate;
};

bool set_random_serial(X509* certificate) {
  constexpr int kSerialBits = 127;
  const Owned<BIGNUM, BN_free> serial{BN_new()};
  return serial && BN_rand(serial.get(), kSerialBits, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1 &&
         BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(certificate)) != nullptr;
}

// A node that boots with a wrong clock must still be let in, and nothing renews certificates.
bool set_valid_always(X509* certificate) {
  return ASN1_TIME_set_string_X509(X509_getm_notBefore(certificate), "19700101000000Z") == 1 &&
         ASN1_TIME_set_string_X509(X509_getm_notAfter(certificate), "99991231235959Z") == 1;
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
Result<KeyPair> make_key_pair(const Identity& identity, const KeyPair* issuer) {
  KeyPair made;
  made.key.reset(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  made.certificate.reset(X509_new());
  X509* certificate = made.certificate.get();
  const KeyPair& signer = issuer != nullptr ? *issuer : made;
  const bool done =
      made.key && certificate != nullptr && X509_set_version(certificate, X509_VERSION_3) == 1 &&
      set_random_serial(certificate) && set_valid_always(certificate) &&
      write_identity(certificate, identity) && set_purpose(certificate, issuer == nullptr) &&
      X509_set_pubkey(certificate, made.key.get()) == 1 &&
      X509_set_issuer_name(certificate, X509_get_subject_name(signer.certificate.get())) == 1 &&
      X509_sign(certificate, signer.key.get(), EVP_sha256()) > 0;
  if (!done) {
    return fail_openssl(compose("cannot make a certificate for '{}'", printable(identity.name)));
  }
  return made;
}

template <typename Write>
Result<void> write_pem(const std::string& path, Write write) {
  const Owned<BIO, BIO_free> memory{BIO_new(BIO_s_secmem())};
  if (!memory || write(memory.get()) != 1) return fail_openssl("cannot write " + path);
  char* text = nullptr;
  const auto size = static_cast<std::size_t>(BIO_get_mem_data(memory.get(), &text));
  return write_private_file(path, {text, size});
}

Result<void> write_certificate(const std::string& path, const KeyPair& pair) {
  return write_pem(path,
                   [&pair](BIO* out) { return PEM_write_bio_X509(out, pair.certificate.get()); });
}

Result<void> write_key(const std::string& path, const KeyPair& pair) {
  return write_pem(path, [&pair](BIO* out) {
    return PEM_write_bio_PrivateKey(out, pair.key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
}

}  // namespace

struct Authority::Signer {
  KeyPair pair;
};

Result<Authority> Authority::create() {
  Result<KeyPair> pair = make_key_pair({.name = "Rota authority"}, nullptr);
  if (!pair) return pass_on(pair);
  Authority authority;
  authority.signer_ = std::make_shared<const Signer>(Signer{std::move(*pair)});
  return authority;
}

Result<void> Authority::issue(const Identity& identity, const std::string& directory) const {
  const Result<KeyPair> pair = make_key_pair(identity, &signer_->pair);
  if (!pair) return pass_on(pair);
  if (::mkdir(directory.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
    return fail_errno("cannot make the folder " + directory);
  }
  if (auto written = write_key(directory + kKeyFile, *pair); !written) return written;
  if (auto written = write_certificate(directory + kCertificateFile, *pair); !written) {
    return written;
  }
  return write_certificate(directory + kAuthorityFile, signer_->pair);
}

}  // namespace rota::wire
