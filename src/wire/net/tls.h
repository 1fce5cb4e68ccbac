// Channels over mutual TLS 1.3. Both ends must hold a certificate from the cluster's authority.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "wire/net/channel.h"

namespace rota::wire {

// What a certificate fixes.
struct Identity {
  std::string name;
  bool controller = false;
  bool compute = false;  // Speaks for its node and for the owners of its running jobs.
  bool login = false;    // Speaks for any ordinary user.
  bool admin = false;    // Speaks for admins too.
  std::string serial;    // The certificate's, in hexadecimal.
  Interval valid;        // From when it was issued until it expires, in whole seconds.
};

// When a third of the certificate's life is left, or of `lifetime` if that is shorter.
Time renewal_time(const Identity& identity, Duration lifetime);
// How often to look whether that time has come.
Duration renewal_check_interval(const Identity& identity, Duration lifetime);

class Credentials {
 public:
  // Reads authority.pem, certificate.pem and key.pem in `directory`.
  static Result<Credentials> load(const std::string& directory);
  const Identity& identity() const;

  // For a new certificate with the same key, as PEM.
  Result<std::string> signing_request() const;
  // Checks a renewed certificate, replaces the file in one step, and presents it on every new
  // connection of every copy of these credentials.
  Result<void> renew(const std::string& certificate) const;

  struct Context;
  Credentials() = default;
  explicit Credentials(std::shared_ptr<Context> context) : context_(std::move(context)) {}
  Context& context() const { return *context_; }

 private:
  std::shared_ptr<Context> context_;
};

struct SecureChannel {
  ChannelPtr channel;
  Identity peer;
  std::string local_host;  // This end's numeric address.
};

// What to tell peers of a listener at `address`. For one on every address, that is `local_host` of
// a connection to the controller, or this host's name where others could not dial that.
std::string reachable_address(const std::string& address, const std::string& local_host);

struct SecureListener {
  Subscription subscription;
  std::string address;  // With the real port, where port 0 was asked for.
};

// An address is HOST:PORT or [IPV6]:PORT; [::] is every address of both families. A handshake that
// stalls is dropped.
Result<SecureListener> listen_secure(EventLoop& loop, const Credentials& credentials,
                                     const std::string& address,
                                     std::function<void(SecureChannel)> on_accept);

// The caller checks that `peer` is who it meant to reach.
[[nodiscard]] Subscription connect_secure(EventLoop& loop, const Credentials& credentials,
                                          const std::string& address,
                                          std::function<void(Result<SecureChannel>)> on_done);

}  // namespace rota::wire
