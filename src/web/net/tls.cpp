#include "web/net/tls.h"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <array>

#include "model/text.h"
#include "os/files.h"
#include "wire/net/certificate.h"
#include "wire/net/digest.h"
#include "wire/private_file.h"

namespace rota::web {
namespace {

bool add_extension(X509* certificate, int kind, const std::string& value) {
  const wire::Owned<X509_EXTENSION, X509_EXTENSION_free> extension{
      X509V3_EXT_conf_nid(nullptr, nullptr, kind, value.c_str())};
  return extension && X509_add_ext(certificate, extension.get(), -1) == 1;
}

std::string alternative_names(const std::vector<std::string>& hosts) {
  std::vector<std::string> names;
  for (const std::string& host : hosts) {
    in6_addr address{};
    const bool numeric = ::inet_pton(AF_INET, host.c_str(), &address) == 1 ||
                         ::inet_pton(AF_INET6, host.c_str(), &address) == 1;
    names.push_back((numeric ? "IP:" : "DNS:") + host);
  }
  return join(names, ",");
}

// It lasts ten years, since every laptop that has pinned it must be told of another.
Result<std::string> self_signed_pem(const std::vector<std::string>& hosts) {
  constexpr long kDay = 24L * 3600;
  const wire::Key key = wire::make_key();
  const wire::Certificate made{X509_new()};
  X509* certificate = made.get();
  const std::uint64_t serial = std::stoull(wire::random_secret().substr(0, 15), nullptr, 16);
  const bool done = key && made && X509_set_version(certificate, X509_VERSION_3) == 1 &&
                    ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial) == 1 &&
                    X509_gmtime_adj(X509_getm_notBefore(certificate), -kDay) != nullptr &&
                    X509_gmtime_adj(X509_getm_notAfter(certificate), 3650 * kDay) != nullptr &&
                    wire::write_identity(certificate, {.name = "rota web"}) &&
                    X509_set_issuer_name(certificate, X509_get_subject_name(certificate)) == 1 &&
                    X509_set_pubkey(certificate, key.get()) == 1 &&
                    add_extension(certificate, NID_basic_constraints, "critical,CA:FALSE") &&
                    add_extension(certificate, NID_ext_key_usage, "serverAuth") &&
                    add_extension(certificate, NID_subject_alt_name, alternative_names(hosts)) &&
                    X509_sign(certificate, key.get(), EVP_sha256()) > 0;
  if (!done) return wire::fail_openssl("cannot make a certificate for " + join(hosts, ", "));
  return wire::to_pem(certificate) + wire::to_pem(key.get());
}

// PEM as people save it: OpenSSL copes with a byte-order mark and CRLF, but not with UTF-16.
Result<void> check_pem_file(const std::string& path) {
  const Result<std::string> text = os::read_file(path);
  if (!text) return pass_on(text);
  if (text->find("-----BEGIN ") != std::string::npos) return {};
  return fail("{} is not PEM in ASCII or UTF-8; convert it with `openssl x509` or `openssl pkey`",
              path);
}

}  // namespace

Result<TlsContext> load_tls(const TlsFiles& files) {
  for (const std::string& path : {files.certificate, files.key}) {
    if (const Result<void> readable = check_pem_file(path); !readable) return pass_on(readable);
  }
  TlsContext context{SSL_CTX_new(TLS_server_method()), SSL_CTX_free};
  SSL_CTX* tls = context.get();
  if (tls == nullptr) return wire::fail_openssl("cannot set up TLS");
  SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
  SSL_CTX_set_cipher_list(tls, "ECDHE+AESGCM:ECDHE+CHACHA20");
  SSL_CTX_set_options(tls, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(tls, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_session_cache_mode(tls, SSL_SESS_CACHE_OFF);
  // The default would ask on the terminal.
  SSL_CTX_set_default_passwd_cb(
      tls, [](char* /*out*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; });
  if (SSL_CTX_use_certificate_chain_file(tls, files.certificate.c_str()) != 1)
    return wire::fail_openssl("cannot read a certificate in " + files.certificate);
  if (SSL_CTX_use_PrivateKey_file(tls, files.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(tls) != 1) {
    ERR_clear_error();
    return fail("{} does not hold the key of {}; give it with --key, and without a passphrase",
                files.key, files.certificate);
  }
  return context;
}

std::string certificate_pin(const TlsContext& context) {
  return certificate_pin(SSL_CTX_get0_certificate(context.get()));
}

std::string certificate_pin(const X509* certificate) {
  std::array<unsigned char, 32> digest{};
  if (X509_digest(certificate, EVP_sha256(), digest.data(), nullptr) != 1) return "";
  std::string text;
  for (const unsigned char byte : digest) text += compose("{:02x}", byte);
  return text;
}

Result<TlsFiles> keep_self_signed(const std::string& folder,
                                  const std::vector<std::string>& hosts) {
  // One file, so that a crash cannot leave a certificate with another's key.
  const std::string path = folder + "/self-signed.pem";
  const Result<wire::Certificate> kept = wire::read_certificate(path);
  if (!kept || X509_cmp_current_time(X509_get0_notAfter(kept->get())) <= 0) {
    const Result<void> stored = self_signed_pem(hosts).and_then(
        [&path](const std::string& pem) { return wire::store_private_file(path, pem); });
    if (!stored) return pass_on(stored);
  }
  return TlsFiles{path, path};
}

}  // namespace rota::web
