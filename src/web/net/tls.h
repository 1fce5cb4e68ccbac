// The server's TLS: a certificate that the site gives, or one that it signs itself and keeps.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/result.h"

struct ssl_ctx_st;
struct x509_st;

namespace rota::web {

struct TlsFiles {
  std::string certificate;  // PEM, with its chain.
  std::string key;
};

using TlsContext = std::shared_ptr<ssl_ctx_st>;

Result<TlsContext> load_tls(const TlsFiles& files);
// SHA-256 of the certificate, in lower-case hexadecimal.
std::string certificate_pin(const x509_st* certificate);
std::string certificate_pin(const TlsContext& context);
// Makes one for `hosts`, unless `folder` has one that has not expired.
Result<TlsFiles> keep_self_signed(const std::string& folder, const std::vector<std::string>& hosts);

}  // namespace rota::web
