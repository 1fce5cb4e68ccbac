// Https: one lasting, blocking connection to a member of etcd, with a client certificate.
//
// It is not cpp-httplib because that waits with select(), which cannot take the descriptors of a
// controller that has a thousand agents. Every failure is Unavailable, and closes the connection.
#pragma once

#include <memory>

#include "controller/etcd/access.h"
#include "controller/etcd/http_reply.h"
#include "model/time.h"

namespace rota::etcd {

class Https {
 public:
  Https(Access access, std::string endpoint);
  Https(Https&& other) noexcept;
  Https& operator=(Https&& other) noexcept;
  ~Https();

  const std::string& endpoint() const { return endpoint_; }
  // Unless it is connected already. `patience` is for each read or write.
  Result<void> connect(Duration patience);
  // A POST, or with no body a GET.
  Result<HttpReply> exchange(std::string_view path, std::string_view body, Duration patience);

 private:
  struct Connection;
  Result<HttpReply> converse(const std::string& request);
  Failure broken() const;

  Access access_;
  std::string endpoint_;
  std::unique_ptr<Connection> connection_;
};

}  // namespace rota::etcd
