#include "node/agent/certificate_renewer.h"

#include "model/time_text.h"
#include "node/agent/log.h"

namespace rota::node {

CertificateRenewer::CertificateRenewer(wire::EventLoop& loop, wire::Credentials credentials,
                                       Send send)
    : loop_(loop), credentials_(std::move(credentials)), send_(std::move(send)) {}

void CertificateRenewer::configure(const wire::Configure& message) {
  if (message.personal) return;
  lifetime_ = message.site.certificate_lifetime;
  check();
}

void CertificateRenewer::on_renewal(const wire::Renewal& renewal) {
  const Result<void> renewed =
      renewal.error ? Failure{*renewal.error} : credentials_.renew(renewal.certificate);
  const std::string end = format_rfc3339(credentials_.identity().valid.end);
  if (renewed) return log_info("renewed the certificate until " + end);
  log_warning(compose("cannot renew the certificate, which expires at {}: {}", end,
                      renewed.error().message));
}

// Looking at intervals repeats a lost request, and follows a clock that is stepped.
void CertificateRenewer::check() {
  const wire::Identity& identity = credentials_.identity();
  timer_ = loop_.after(wire::renewal_check_interval(identity, lifetime_), [this] { check(); });
  if (wall_clock() < wire::renewal_time(identity, lifetime_)) return;
  const Result<std::string> request = credentials_.signing_request();
  request ? send_({*request}) : log_warning(request.error().message);
}

}  // namespace rota::node
