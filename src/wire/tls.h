// Channels over mutual TLS 1.3. Both ends must hold a certificate from the cluster's authority.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "wire/channel.h"

namespace rota::wire {

// What a certificate fixes.
struct Identity {
  std::string name;
  bool controller = false;
  bool compute = false;  // Speaks for its node and for the owners of its running jobs.
  bool login = false;    // Speaks for any ordinary user.
  bool admin = false;    // Speaks for admins too.
  std::string serial;    // The certificate's, in hexadecimal.
};

class Credentials {
 public:
  // Reads authority.pem, certificate.pem and key.pem in `directory`.
  static Result<Credentials> load(const std::string& directory);
  const Identity& identity() const;

  struct Context;
  Context& context() const { return *context_; }

 private:
  std::shared_ptr<Context> context_;
};

struct SecureChannel {
  ChannelPtr channel;
  Identity peer;
};

struct SecureListener {
  Subscription subscription;
  std::string address;  // With the real port, where port 0 was asked for.
};

// An address is HOST:PORT or [IPV6]:PORT. A handshake that stalls is dropped.
Result<SecureListener> listen_secure(EventLoop& loop, const Credentials& credentials,
                                     const std::string& address,
                                     std::function<void(SecureChannel)> on_accept);

// The caller checks that `peer` is who it meant to reach.
[[nodiscard]] Subscription connect_secure(EventLoop& loop, const Credentials& credentials,
                                          const std::string& address,
                                          std::function<void(Result<SecureChannel>)> on_done);

}  // namespace rota::wire
