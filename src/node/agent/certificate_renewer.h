// CertificateRenewer: asks the controller for a new certificate when a third of the life is left.
// The key stays, so a renewal replaces one file, and a lost answer or a crash costs only a retry.
#pragma once

#include <functional>

#include "wire/net/tls.h"
#include "wire/node_messages.h"

namespace rota::node {

class CertificateRenewer {
 public:
  using Send = std::function<void(const wire::RenewalRequest&)>;
  CertificateRenewer(wire::EventLoop& loop, wire::Credentials credentials, Send send);

  // At each Configure. Nothing is asked before the first.
  void configure(const wire::Configure& message);
  void on_renewal(const wire::Renewal& renewal);

 private:
  void check();

  wire::EventLoop& loop_;
  wire::Credentials credentials_;
  Send send_;
  Duration lifetime_{};
  wire::Subscription timer_;
};

}  // namespace rota::node
